//! Tasks that run on several threads, and whose results come back in order.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread;

/// More threads than this only take memory.
const MOST_THREADS: usize = 256;

/// Takes the function that does a task, for as long as a thread has tasks.
pub type Lend<'a, T, R> = &'a mut dyn FnMut(&mut dyn FnMut(T) -> R);

/// Sets up what one thread keeps between tasks, and lends the function that does a task.
pub type Worker<'a, T, R> = &'a (dyn Fn(Lend<'_, T, R>) + Sync);

enum Pending<T, R> {
    /// It will be done on this thread, when its result is asked for.
    Here(T),
    Away(Receiver<R>),
}

/// See the module's documentation.
pub struct Pool<'a, T, R> {
    pending: VecDeque<Pending<T, R>>,
    run_here: &'a mut dyn FnMut(T) -> R,
    /// Starts one more thread, and says whether it could.
    spawn: &'a dyn Fn() -> bool,
    tasks: Sender<(T, SyncSender<R>)>,
    jobs: usize,
    threads: usize,
}

/// Lends `drive` a pool of up to `jobs` threads, which end before this returns. With one job there is none.
pub fn with_pool<T: Send, R: Send, X>(
    jobs: usize,
    worker: Worker<'_, T, R>,
    drive: impl FnOnce(&mut Pool<'_, T, R>) -> X,
) -> X {
    let (tasks, queue) = channel::<(T, SyncSender<R>)>();
    let queue = Mutex::new(queue);
    let serve = || {
        worker(&mut |run| {
            while let Some((task, result)) = queue.lock().ok().and_then(|queue| queue.recv().ok()) {
                // If nobody waits for it any more, the job has stopped.
                if result.send(run(task)).is_err() {
                    return;
                }
            }
        });
    };
    thread::scope(|scope| {
        let spawn = || thread::Builder::new().spawn_scoped(scope, serve).is_ok();
        let (mut start, mut outcome) = (Some((drive, tasks)), None);
        worker(&mut |run_here| {
            outcome = start.take().map(|(drive, tasks)| {
                let jobs = jobs.min(MOST_THREADS);
                drive(&mut Pool {
                    pending: VecDeque::new(),
                    run_here,
                    spawn: &spawn,
                    tasks,
                    jobs,
                    threads: 0,
                })
            });
        });
        outcome.expect("a worker lends its function once")
    })
}

impl<T, R> Pool<'_, T, R> {
    /// Whether enough tasks are under way to keep every thread busy.
    pub fn is_full(&self) -> bool {
        self.pending.len() >= if self.jobs > 1 { 2 * self.jobs + 2 } else { 1 }
    }

    /// Adds a task after the others.
    pub fn push_back(&mut self, task: T) {
        let task = self.start(task);
        self.pending.push_back(task);
    }

    /// Adds a task whose result comes before the others'.
    pub fn push_front(&mut self, task: T) {
        let task = self.start(task);
        self.pending.push_front(task);
    }

    fn start(&mut self, task: T) -> Pending<T, R> {
        // A small input is one task, and is not worth a thread.
        if self.threads < self.jobs && self.jobs > 1 && !self.pending.is_empty() && (self.spawn)() {
            self.threads += 1;
        }
        if self.threads == 0 {
            return Pending::Here(task);
        }
        let (sender, receiver) = sync_channel(1);
        self.tasks
            .send((task, sender))
            .map_or_else(|unsent| Pending::Here(unsent.0.0), |()| Pending::Away(receiver))
    }

    /// The result of the first task, once it is there.
    pub fn pop_front(&mut self) -> Option<R> {
        Some(match self.pending.pop_front()? {
            Pending::Here(task) => (self.run_here)(task),
            Pending::Away(result) => result.recv().expect("a worker has panicked"),
        })
    }
}
