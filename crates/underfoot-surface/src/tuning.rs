//! Every tuned number of the photo classifier.
//!
//! They were chosen on splits of the training folders of three sets: Demirtaş, Erdemir and Bayram's indoor floors,
//! Vestena's pavements, and KTH-TIPS. A model saves the numbers that prediction uses, so a change here affects only
//! models that are trained after it.

/// Input sizes in pixels, and how many varied views are trained on.
pub(crate) mod effort {
    pub(crate) struct MostViews {
        pub in_all: usize,
        /// Of one labelled photo.
        pub of_a_photo: usize,
        /// Of the unlabelled photos together.
        pub of_unlabelled: usize,
    }

    pub(crate) const FAST_SIDE: usize = 96;
    pub(crate) const BALANCED_SIDE: usize = 128;
    /// Twelve of DINOv2's patches. At 224 px it takes twice as long for little gain, and at 140 px it errs more.
    pub(crate) const ACCURATE_SIDE: usize = 168;
    /// Photos no larger than this gain nothing from the balanced size.
    pub(crate) const SMALL_PHOTO: f64 = 64.0;
    pub(crate) const VIEWS: MostViews = MostViews { in_all: 1280, of_a_photo: 16, of_unlabelled: 640 };
    /// DINOv2 minds a change of view far less than texture does.
    pub(crate) const DINOV2_VIEWS: MostViews = MostViews { in_all: 192, of_a_photo: 2, of_unlabelled: 0 };
    /// The variance of all the texture's channels, as a share of that of DINOv2's.
    pub(crate) const TEXTURE_SHARE: f32 = 0.25;
    /// A channel's part of that is its layer's width to this power. The narrow, early layers see the colour and the
    /// grain that DINOv2 ignores, while the late ones repeat it.
    pub(crate) const WIDTH_POWER: f32 = -1.5;
}

pub(crate) mod views {
    /// The least share of the width that a random view keeps, and the most log change of its exposure and colours.
    pub(crate) const LEAST_ZOOM: f64 = 0.5;
    pub(crate) const EXPOSURE: f32 = 0.26;
    pub(crate) const COLOUR: f32 = 0.06;
    /// How many times as far away the ground is in the farthest view.
    pub(crate) const FARTHEST: f64 = 1.75;
    /// The share of the SVM's training views that are rotated by an angle other than a quarter turn.
    pub(crate) const OBLIQUE_SHARE: f32 = 0.5;
    /// Equalising multiplies the contrast by `(TARGET / (deviation + OFFSET))^POWER`.
    pub(crate) const CONTRAST_TARGET: f32 = 0.9;
    pub(crate) const CONTRAST_OFFSET: f32 = 0.045;
    pub(crate) const CONTRAST_POWER: f32 = 0.7;
}

pub(crate) mod sample {
    /// The most labelled photos whose whole statistics are held in memory.
    pub(crate) const MOST_LABELLED: usize = 3000;
    /// Of more unlabelled photos than this, a random part is used.
    pub(crate) const MOST_UNLABELLED: usize = 5000;
    /// The most views of one of them.
    pub(crate) const UNLABELLED_VIEWS: usize = 2;
    pub(crate) const FOLDS: usize = 5;
    /// Two photos are near-identical within this share of the usual squared distance from a photo to a view of it.
    pub(crate) const NEAR_IDENTICAL: f32 = 0.4;
    pub(crate) const NEAR_IDENTICAL_CANDIDATES: usize = 10;
    /// A chain of near-identical photos, as in a video, is cut into at least this many parts of its class.
    pub(crate) const FEWEST_PARTS: usize = 3;
    /// In calibration no class has more than this many times the held-out photos of the smallest.
    pub(crate) const MOST_IMBALANCE: usize = 3;
    /// The photos that quantising is fitted to.
    pub(crate) const QUANTISING_PHOTOS: usize = 32;
}

/// No channel's variance counts as less than this share of the mean one.
pub(crate) const VARIANCE_FLOOR: f64 = 1e-3;

pub(crate) mod embedding {
    pub(crate) const DIMENSIONS: usize = 192;
    /// Shrinking the nuisance towards a sphere by this share keeps a few photos from dictating the metric.
    pub(crate) const SHRINKAGE: f64 = 0.5;
    pub(crate) const LEAST_LENGTH: f32 = 1e-12;
    /// Neighbours are picked from this many times as many, less this share of each one's mean squared distance.
    pub(crate) const CANDIDATES: usize = 4;
    pub(crate) const HUB_PENALTY: f64 = 0.5;
}

pub(crate) mod svm {
    /// The RBF's `gamma` on unit vectors. It is narrow enough for the scores to fade on new ground.
    pub(crate) const GAMMA: f64 = 1.5;
    /// Where a second SVM judges what is familiar, the one that gives the class does better with this.
    pub(crate) const WIDE_GAMMA: f64 = 0.75;
    pub(crate) const GAMMA_K: f64 = 0.03;
    pub(crate) const TOLERANCE: f64 = 1e-3;
    /// Beyond this many rows, the kernel is not exact. That bounds the size of the model and the time for a photo.
    pub(crate) const MOST_LANDMARKS: usize = 2048;
    /// The other rows cannot be fitted closely, and with more weight than this their errors would spread.
    pub(crate) const MOST_OTHER_WEIGHT: f64 = 0.1;
    /// Every class is given the total weight that this quantile of the classes has.
    pub(crate) const CLASS_WEIGHT_QUANTILE: f32 = 0.4;
    /// How much a varied view counts beside a photo.
    pub(crate) const VIEW_WEIGHT: f64 = 0.1;
    /// A large class's scores vary less than a small one's, so the best boundary lies this much beyond the middle.
    pub(crate) const OFFSET_GAIN: f32 = 1.5;
    /// A rival setting must lower the loss by this many standard errors, over at least this many photos.
    pub(crate) const STANDARD_ERRORS: f32 = 2.0;
    pub(crate) const FEWEST_TESTED: usize = 100;
}

pub(crate) mod teacher {
    /// Unless one photo in this many is unlabelled, pseudo-labels would not repay the teacher's time.
    pub(crate) const FEWEST_UNLABELLED: usize = 20;
    pub(crate) const GRAPH_NEIGHBOURS: usize = 15;
    pub(crate) const GAMMA: f64 = 0.5;
    pub(crate) const GAMMA_M: f64 = 0.5;
    /// How much a pseudo-label counts beside a given one.
    pub(crate) const PSEUDO_LABEL_WEIGHT: f64 = 0.3;
}

pub(crate) mod novelty {
    /// The most channels in the early layers that it reads.
    pub(crate) const CHANNELS: usize = 256;
    /// The most training photos that are remembered, and for each class of a quantised fine-tuned model, whose file
    /// they would otherwise swell by a fifth.
    pub(crate) const PROTOTYPES: usize = 256;
    pub(crate) const QUANTISED_PROTOTYPES: usize = 10;
    /// The most other photos and views that set the limit.
    pub(crate) const PROBES: usize = 512;
    /// The limit is this many times the squared distance within which this share of the probes find a prototype.
    pub(crate) const MARGIN: f32 = 1.15;
    pub(crate) const FAMILIAR_SHARE: f32 = 0.95;
    pub(crate) const LEAST_DEVIATION: f32 = 0.01;
    /// A photo needs this share of the brightness and contrast at this quantile of the training photos.
    pub(crate) const EXPOSURE_SHARE: f32 = 0.5;
    pub(crate) const EXPOSURE_QUANTILE: f32 = 0.01;
    /// The score that the best class needs is never above this quantile of the held-out photos.
    pub(crate) const SCORE_QUANTILE: f32 = 0.15;
    /// As shares of the way from no evidence to a full score: the lowest such limit, and the highest for two classes,
    /// which cannot show how new ground scores.
    pub(crate) const LEAST_EVIDENCE: [f32; 2] = [0.2, 0.7];
    /// Limits that are set from this many photos are twice as loose as those from very many.
    pub(crate) const FEW_PHOTOS: f32 = 6.0;
}

pub(crate) mod mixed {
    /// The patches along each side of a photo.
    pub(crate) const PATCHES: usize = 4;
    /// How they differ within one surface is shrunk towards a sphere by this much, and twice as much for so few photos.
    pub(crate) const SHRINKAGE: f64 = 3.0;
    pub(crate) const FEW_PHOTOS: f64 = 100.0;
    /// A photo is mixed if its patches vary this many times as much as at this quantile of the training photos.
    pub(crate) const MARGIN: f32 = 1.1;
    pub(crate) const QUANTILE: f32 = 0.98;
    /// The centre square of a photo more elongated than this leaves out about half of it. It is just over 16:9.
    pub(crate) const MOST_ELONGATION: f64 = 1.85;
}

pub(crate) mod grid {
    /// The shorter sides of the blocks that are scored beside the cells, as multiples of a cell's.
    pub(crate) const BLOCK_SCALES: [f64; 2] = [2.0, 4.0];
    /// In a cell's blend, a block or a neighbour counts `exp(-GAMMA d²) evidence² cells^SIZE_POWER`, where `d²` is the
    /// mean squared distance from the cell's embedding to those of the block's cells.
    pub(crate) const GAMMA: f32 = 4.0;
    pub(crate) const SIZE_POWER: f32 = 1.5;
    pub(crate) const LEAST_EVIDENCE: f32 = 0.05;
    /// A familiar block makes a cell in it familiar if `d²` is at most this.
    pub(crate) const ALIKE: f32 = 1.0;
}

/// In a video a surface lasts about this long, and frames this far apart are independent.
pub(crate) mod video {
    pub(crate) const DWELL_S: f64 = 5.0;
    pub(crate) const MEMORY_S: f64 = 0.2;
}
