//! Plots, t-SNE maps and self-contained HTML reports of classifier results.
