//! The crate as a user sees it.

mod pages;
mod plots;
mod tsne;

/// Names that would be markup, a formula or broken XML if they did not stay text.
const AWKWARD: [&str; 4] = ["</svg><script>x</script>", "=1+1 & \"more\"", "glace noire, humide", "雪\u{1}"];
