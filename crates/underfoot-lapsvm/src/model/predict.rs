use underfoot_graph::{Points, Real};

use super::scorer::Scratch;
use crate::error::check_length;
use crate::{Error, KernelFunction, LapSvm};

/// What a model says of one point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction<'a, T = f32> {
    /// The index of the best class in [`LapSvm::classes`].
    ///
    /// It is `None` where an RBF kernel has faded to zero at every landmark, so that the scores are only the bias.
    pub class: Option<usize>,
    /// A score for each class: about 1 inside the class, and -1 inside another. See [`Contest`](crate::Contest).
    pub scores: &'a [T],
    /// The largest kernel value with any landmark. With the RBF, a small one means ground unlike the training data.
    pub similarity: T,
}

impl<T: Real> Prediction<'_, T> {
    /// The softmax of the scores, or equal shares if there is no class. It ranks as the scores do, and is uncalibrated.
    pub fn probabilities(&self) -> impl Iterator<Item = f64> {
        let top = self.class.map(|class| self.scores[class].as_f64());
        let odds = self.scores.iter().map(move |score| top.map_or(1.0, |top| (score.as_f64() - top).exp()));
        let total: f64 = odds.clone().sum();
        odds.map(move |odds| odds / total)
    }
}

impl<L, T: Real, K: KernelFunction<T>> LapSvm<L, T, K> {
    /// The best label of each point, or `None` where [`Prediction::class`] is.
    ///
    /// # Errors
    /// The points have the wrong length, or the kernel overflows.
    pub fn predict(&self, points: Points<'_, T>) -> Result<Vec<Option<L>>, Error>
    where
        L: Clone,
    {
        let classes = self.map_predictions(points, |prediction| prediction.class)?;
        Ok(classes.into_iter().map(|class| class.map(|class| self.classes[class].clone())).collect())
    }

    /// Row-major scores, with a column for each of [`classes`](Self::classes).
    ///
    /// # Errors
    /// As [`predict`](Self::predict).
    pub fn scores(&self, points: Points<'_, T>) -> Result<Vec<T>, Error> {
        self.scorer.scores(points)
    }

    /// Predicts all points in parallel, and keeps what `keep` takes from each prediction.
    ///
    /// # Errors
    /// As [`predict`](Self::predict).
    pub fn map_predictions<R: Send>(
        &self,
        points: Points<'_, T>,
        keep: impl Fn(Prediction<'_, T>) -> R + Sync,
    ) -> Result<Vec<R>, Error> {
        let scorer = &self.scorer;
        let block =
            |scratch: &Scratch<T>, rows| (0..rows).map(|row| keep(scorer.read(scratch, row))).collect::<Vec<_>>();
        Ok(scorer.map_blocks(points, block)?.into_iter().flatten().collect())
    }

    /// Working memory for one caller of [`predict_one`](Self::predict_one).
    pub fn scratch(&self) -> Scratch<T> {
        self.scorer.scratch(1)
    }

    /// Predicts one point on this thread without allocating, with the very scores that a batch gives.
    ///
    /// A `scratch` made for another model is replaced, which does allocate.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), or the point is not finite.
    pub fn predict_one<'s>(&self, point: &[T], scratch: &'s mut Scratch<T>) -> Result<Prediction<'s, T>, Error> {
        check_length("values in the point", self.dimensions(), point.len())?;
        Points::new(point, point.len())?;
        if !self.scorer.fits(scratch) {
            *scratch = self.scratch();
        }
        self.scorer.run(point, scratch)?;
        Ok(self.scorer.read(scratch, 0))
    }
}
