use std::fmt;

use crate::{Classes, Mismatch};

/// A confusion matrix and the scores that follow from it. A ratio with nothing to count is 0, as in scikit-learn.
///
/// `Display` prints the matrix with each class's precision, recall and F1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Confusion {
    classes: Classes,
    counts: Vec<usize>,
}

impl Confusion {
    /// Counts `(true class, predicted class)` pairs.
    ///
    /// # Errors
    /// A class is not an index into `classes`.
    pub fn new(classes: Classes, pairs: impl IntoIterator<Item = (usize, usize)>) -> Result<Self, Mismatch> {
        let size = classes.len();
        let mut counts = vec![0; size * size];
        for (truth, predicted) in pairs {
            Mismatch::check_index("class", truth.max(predicted), size)?;
            counts[truth * size + predicted] += 1;
        }
        Ok(Self { classes, counts })
    }

    /// The classes of the rows and columns.
    pub fn classes(&self) -> &Classes {
        &self.classes
    }

    /// How often class `truth` was predicted as each class.
    pub fn row(&self, truth: usize) -> &[usize] {
        &self.counts[truth * self.classes.len()..][..self.classes.len()]
    }

    /// How many pairs were counted.
    pub fn total(&self) -> usize {
        self.counts.iter().sum()
    }

    /// How many predictions were right.
    pub fn correct(&self) -> usize {
        self.counts.iter().step_by(self.classes.len() + 1).sum()
    }

    /// The share of predictions that were right.
    pub fn accuracy(&self) -> f64 {
        ratio(self.correct(), self.total())
    }

    /// The share of the predictions of `class` that were right.
    pub fn precision(&self, class: usize) -> f64 {
        ratio(self.row(class)[class], self.predicted(class))
    }

    /// The share of `class` that was found.
    pub fn recall(&self, class: usize) -> f64 {
        ratio(self.row(class)[class], self.row(class).iter().sum())
    }

    /// The harmonic mean of precision and recall.
    pub fn f1(&self, class: usize) -> f64 {
        ratio(2 * self.row(class)[class], self.predicted(class) + self.row(class).iter().sum::<usize>())
    }

    /// The plain mean of a score over the classes, as in `confusion.macro_average(Confusion::f1)`.
    pub fn macro_average(&self, score: impl Fn(&Self, usize) -> f64) -> f64 {
        (0..self.classes.len()).map(|class| score(self, class)).sum::<f64>() / self.classes.len() as f64
    }

    fn predicted(&self, class: usize) -> usize {
        self.counts[class..].iter().step_by(self.classes.len()).sum()
    }
}

fn ratio(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

impl fmt::Display for Confusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.classes.names();
        let widths = Vec::from_iter(names.iter().map(|name| name.chars().count().clamp(7, 40)));
        let side = widths.iter().copied().fold(16, usize::max);
        write!(f, "{:side$}", "true \\ predicted")?;
        names.iter().zip(&widths).try_for_each(|(name, width)| write!(f, " {name:>width$}"))?;
        write!(f, "  precision  recall     F1")?;
        for (class, name) in names.iter().enumerate() {
            write!(f, "\n{name:side$}")?;
            self.row(class).iter().zip(&widths).try_for_each(|(count, width)| write!(f, " {count:>width$}"))?;
            write!(f, "  {:9.3}  {:6.3}  {:5.3}", self.precision(class), self.recall(class), self.f1(class))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn scores_match_their_definitions() {
        let classes = Classes::new(["a", "b", "c"]).unwrap();
        assert!(Confusion::new(classes.clone(), [(0, 3)]).is_err());
        let confusion = Confusion::new(classes, [(0, 0), (0, 0), (0, 1), (1, 1), (2, 1)]).unwrap();
        assert_eq!(confusion.row(0), [2, 1, 0]);
        assert_relative_eq!(confusion.accuracy(), 0.6);
        assert_relative_eq!(confusion.precision(1), 1.0 / 3.0);
        assert_relative_eq!(confusion.recall(0), 2.0 / 3.0);
        assert_eq!(confusion.precision(2), 0.0);
        assert_relative_eq!(confusion.macro_average(Confusion::f1), (0.8 + 0.5) / 3.0);
        assert!(confusion.to_string().lines().nth(1).unwrap().ends_with("1.000   0.667  0.800"));
    }
}
