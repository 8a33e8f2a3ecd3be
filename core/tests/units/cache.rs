//! The budget of a cache, and what leaves it.

use std::sync::{Arc, Weak};

use fastcoerce_core::cache::{Cacheable, SharedCache};

struct Item {
    abandoned: bool,
}

impl Cacheable for Item {
    fn is_abandoned(&self) -> bool {
        self.abandoned
    }
}

fn add(cache: &SharedCache<Item>, key: usize, bytes: usize, abandoned: bool) -> Arc<Item> {
    let item = Arc::new(Item { abandoned });
    cache.find(key);
    cache.insert(key, &item, bytes);
    item
}

#[test]
fn the_least_recently_used_entry_makes_room() {
    let cache = SharedCache::new(30);
    for key in 0..3 {
        add(&cache, key, 10, false);
    }
    cache.find(0);
    add(&cache, 3, 10, false);
    assert_eq!([0, 1, 2, 3].map(|key| cache.find(key).is_some()), [true, false, true, true]);
}

#[test]
fn abandoned_entries_go_while_there_is_still_room() {
    let cache = SharedCache::new(1000);
    add(&cache, 0, 10, true);
    add(&cache, 1, 10, false);
    assert_eq!((cache.stats().entries, cache.stats().bytes), (1, 10));
}

#[test]
fn an_entry_grows_at_the_cost_of_others_but_not_past_the_budget() {
    let cache = SharedCache::new(30);
    let (first, second) = (add(&cache, 0, 10, false), add(&cache, 1, 10, false));
    assert!(cache.charge(0, &first, 15));
    assert!(!cache.charge(1, &second, 1), "it was evicted");
    assert!(!cache.charge(0, &first, 6));
    assert_eq!(cache.stats().bytes, 25);
}

#[test]
fn the_budget_holds_under_random_use() {
    let mut random = fastrand::Rng::with_seed(1);
    let cache = SharedCache::new(500);
    let mut held: Vec<(Weak<Item>, usize)> = Vec::new();
    for _ in 0..20_000 {
        let (key, bytes, more) = (random.usize(..100), random.usize(1..600), random.usize(..50));
        let item = add(&cache, key, bytes, random.u8(..8) == 0);
        held.push((Arc::downgrade(&item), bytes + if cache.charge(key, &item, more) { more } else { 0 }));
        drop(item);
        held.retain(|(item, _)| item.strong_count() > 0);
        assert_eq!(cache.stats().bytes, held.iter().map(|(_, bytes)| bytes).sum::<usize>());
        assert!(cache.stats().bytes <= 500);
    }
}
