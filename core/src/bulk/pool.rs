//! Tasks that run on several threads, and whose results come back in order.
//!
//! The thread that hands them out is one of those: it does a task whenever it would otherwise wait.

use std::collections::VecDeque;
use std::thread;

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

/// More threads than this only take memory.
const MOST_THREADS: usize = 256;

/// Takes the function that does a task, for as long as a thread has tasks.
pub type RunTasks<'a, T, R> = &'a mut dyn FnMut(&mut dyn FnMut(T) -> R);

/// Sets up what one thread keeps between tasks, and lends the function that does a task.
pub type Worker<'a, T, R> = &'a (dyn Fn(RunTasks<'_, T, R>) + Sync);

/// A task, and the way back for its result.
type Order<T, R> = (T, Sender<R>);

fn carry_out<T, R>((task, result): Order<T, R>, run: &mut dyn FnMut(T) -> R) {
    // If nobody waits for it any more, the job has stopped.
    let _ = result.send(run(task));
}

/// A queue of tasks, whose results are taken in the order of the queue.
pub struct Pool<'a, T, R> {
    results: VecDeque<Receiver<R>>,
    orders: Sender<Order<T, R>>,
    waiting: &'a Receiver<Order<T, R>>,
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
    let (orders, waiting) = unbounded();
    let waiting = &waiting;
    let serve = || worker(&mut |run| waiting.iter().for_each(|order| carry_out(order, run)));
    thread::scope(|scope| {
        let spawn = &|| thread::Builder::new().spawn_scoped(scope, serve).is_ok();
        let (mut start, mut outcome, jobs) = (Some((drive, orders)), None, jobs.min(MOST_THREADS));
        worker(&mut |run_here| {
            outcome = start.take().map(|(drive, orders)| {
                drive(&mut Pool {
                    results: VecDeque::new(),
                    orders,
                    waiting,
                    run_here,
                    spawn,
                    jobs,
                    threads: 1,
                })
            });
        });
        // What is left of a job that has stopped is not begun.
        waiting.try_iter().for_each(drop);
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
        // A small input is one task, and is not worth a thread.
        if self.threads < self.jobs && !self.results.is_empty() && (self.spawn)() {
            self.threads += 1;
        }
        let (sender, receiver) = bounded(1);
        self.orders.send((task, sender)).expect("the pool itself can receive");
        self.results.push_back(receiver);
    }

    /// Adds a task whose result comes before the others'.
    pub fn push_front(&mut self, task: T) {
        self.push_back(task);
        self.results.rotate_right(1);
    }

    /// The result of the first task, once it is there.
    pub fn pop_front(&mut self) -> Option<R> {
        let first = self.results.pop_front()?;
        while first.is_empty()
            && let Ok(order) = self.waiting.try_recv()
        {
            carry_out(order, self.run_here);
        }
        Some(first.recv().expect("a worker has panicked"))
    }
}
