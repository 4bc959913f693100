/// Hears how a long job is going. Libraries report here and never print.
///
/// `()` ignores reports, and any `Fn(&str, usize, usize) + Sync` receives them.
pub trait Progress: Sync {
    /// `done` of `total` steps of `stage` are finished. It may be called from several threads.
    fn report(&self, stage: &str, done: usize, total: usize);
}

impl Progress for () {
    fn report(&self, _: &str, _: usize, _: usize) {}
}

impl<F: Fn(&str, usize, usize) + Sync> Progress for F {
    fn report(&self, stage: &str, done: usize, total: usize) {
        self(stage, done, total);
    }
}
