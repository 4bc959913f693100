//! Seeded splits that keep the classes in proportion and related rows together.

use std::collections::BTreeMap;

/// Deals rows, given as `(class, group)`, into `folds` folds, and returns each row's fold.
///
/// Rows of one group, such as copies of a photo or frames of one label, share a fold. A group counts for the class of
/// its first row. Each class is spread as evenly as its groups allow. To hold out a fifth, take one fold of five.
pub fn stratified_folds<G: Ord>(rows: impl IntoIterator<Item = (usize, G)>, folds: usize, seed: u64) -> Vec<usize> {
    let mut numbers = BTreeMap::new();
    let mut groups: Vec<(usize, Vec<usize>)> = Vec::new();
    let mut count = 0;
    for (class, group) in rows {
        let number = *numbers.entry(group).or_insert_with(|| {
            groups.push((class, Vec::new()));
            groups.len() - 1
        });
        groups[number].1.push(count);
        count += 1;
    }
    fastrand::Rng::with_seed(seed).shuffle(&mut groups);
    groups.sort_by_key(|(class, _)| *class);

    let mut fold_of_row = vec![0; count];
    let mut sizes = vec![0; folds.max(1)];
    for class in groups.chunk_by(|a, b| a.0 == b.0) {
        let mut class_sizes = vec![0; sizes.len()];
        for (_, members) in class {
            let fold = (0..sizes.len()).min_by_key(|&fold| (class_sizes[fold], sizes[fold])).unwrap_or(0);
            class_sizes[fold] += members.len();
            sizes[fold] += members.len();
            members.iter().for_each(|&row| fold_of_row[row] = fold);
        }
    }
    fold_of_row
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_are_even_and_groups_stay_whole() {
        let rows = || (0..60).map(|row| (usize::from(row >= 40), row / 2));
        let folds = stratified_folds(rows(), 5, 3);
        for fold in 0..5 {
            let count = |rows: &[usize]| rows.iter().filter(|&&f| f == fold).count();
            assert_eq!((count(&folds[..40]), count(&folds[40..])), (8, 4));
        }
        assert!(folds.chunks(2).all(|pair| pair[0] == pair[1]));
        assert_eq!(folds, stratified_folds(rows(), 5, 3));
        assert_ne!(folds, stratified_folds(rows(), 5, 4));
    }
}
