//! Tasks that run on several threads, and whose results come back in order.
//!
//! The thread that hands them out is one of those: it does a task whenever it would otherwise wait.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::fork::between_forks;

/// More threads than this only take memory.
const MOST_THREADS: usize = 256;

/// Takes the function that does a task, for as long as a thread has tasks.
pub type Lend<'a, T, R> = &'a mut dyn FnMut(&mut dyn FnMut(T) -> R);

/// Sets up what one thread keeps between tasks, and lends the function that does a task.
pub type Worker<'a, T, R> = &'a (dyn Fn(Lend<'_, T, R>) + Sync);

/// Tasks that nobody has begun, each with the way back for its result. `None` once the job is over.
type Waiting<T, R> = Option<VecDeque<(T, SyncSender<R>)>>;

struct Queue<T, R> {
    waiting: Mutex<Waiting<T, R>>,
    changed: Condvar,
}

impl<T, R> Queue<T, R> {
    fn lock(&self) -> MutexGuard<'_, Waiting<T, R>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The next task, once there is one.
    fn wait(&self) -> Option<(T, SyncSender<R>)> {
        let is_idle = |waiting: &mut Waiting<T, R>| waiting.as_ref().is_some_and(VecDeque::is_empty);
        self.changed.wait_while(self.lock(), is_idle).ok()?.as_mut()?.pop_front()
    }
}

/// See the module's documentation.
pub struct Pool<'a, T, R> {
    results: VecDeque<Receiver<R>>,
    queue: &'a Queue<T, R>,
    run_here: &'a mut dyn FnMut(T) -> R,
    /// Starts one more thread, and says whether it could.
    spawn: &'a dyn Fn() -> bool,
    jobs: usize,
    threads: usize,
}

/// Lends `drive` a pool of up to `jobs` threads, this one included. The others end before this returns.
pub fn with_pool<T: Send, R: Send, X>(
    jobs: usize,
    worker: Worker<'_, T, R>,
    drive: impl FnOnce(&mut Pool<'_, T, R>) -> X,
) -> X {
    let queue = &Queue { waiting: Mutex::new(Some(VecDeque::new())), changed: Condvar::new() };
    let serve = || {
        worker(&mut |run| {
            while let Some((task, result)) = queue.wait() {
                // If nobody waits for it any more, the job has stopped.
                let _ = result.send(between_forks(|| run(task)));
            }
        });
    };
    thread::scope(|scope| {
        let spawn = &|| thread::Builder::new().spawn_scoped(scope, serve).is_ok();
        let (mut drive, mut outcome, jobs) = (Some(drive), None, jobs.min(MOST_THREADS));
        worker(&mut |run_here| {
            let mut pool = Pool { results: VecDeque::new(), queue, run_here, spawn, jobs, threads: 1 };
            outcome = drive.take().map(|drive| drive(&mut pool));
        });
        outcome.expect("a worker lends its function once")
    })
}

impl<T, R> Pool<'_, T, R> {
    /// Whether enough tasks are under way to keep every thread busy.
    pub fn is_full(&self) -> bool {
        self.results.len() >= if self.jobs > 1 { 2 * self.jobs + 2 } else { 1 }
    }

    /// Adds a task after the others.
    pub fn push_back(&mut self, task: T) {
        let result = self.start(task, VecDeque::push_back);
        self.results.push_back(result);
    }

    /// Adds a task whose result comes before the others'.
    pub fn push_front(&mut self, task: T) {
        let result = self.start(task, VecDeque::push_front);
        self.results.push_front(result);
    }

    fn start(
        &mut self,
        task: T,
        add: impl FnOnce(&mut VecDeque<(T, SyncSender<R>)>, (T, SyncSender<R>)),
    ) -> Receiver<R> {
        // A small input is one task, and is not worth a thread.
        if self.threads < self.jobs && !self.results.is_empty() && (self.spawn)() {
            self.threads += 1;
        }
        let (sender, receiver) = sync_channel(1);
        add(self.queue.lock().get_or_insert_default(), (task, sender));
        if self.threads > 1 {
            self.queue.changed.notify_one();
        }
        receiver
    }

    /// The result of the first task, once it is there.
    pub fn pop_front(&mut self) -> Option<R> {
        let first = self.results.pop_front()?;
        loop {
            if let Ok(result) = first.try_recv() {
                return Some(result);
            }
            let Some((task, result)) = self.queue.lock().as_mut().and_then(VecDeque::pop_front) else {
                return Some(first.recv().expect("a worker has panicked"));
            };
            let _ = result.send(between_forks(|| (self.run_here)(task)));
        }
    }
}

impl<T, R> Drop for Pool<'_, T, R> {
    fn drop(&mut self) {
        *self.queue.lock() = None;
        self.queue.changed.notify_all();
    }
}
