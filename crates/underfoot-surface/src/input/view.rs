//! Turning, mirroring and zooming, for EXIF orientation and for augmentation alike.

use fastrand::Rng;
use image::metadata::Orientation;

/// One of the eight symmetries of a rectangle: mirrorings of the seen picture, then a swap of its axes, lead to the
/// stored one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Turn {
    mirrored: [bool; 2],
    swapped: bool,
}

impl Turn {
    /// Where `seen` is stored, if the axes of the seen picture end at `ends`.
    pub(super) fn stored<T: Copy + std::ops::Sub<Output = T>>(self, seen: [T; 2], ends: [T; 2]) -> [T; 2] {
        self.swap([0, 1].map(|axis| if self.mirrored[axis] { ends[axis] - seen[axis] } else { seen[axis] }))
    }

    /// Takes a width and height from seen to stored, or back.
    pub(super) fn swap<T>(self, [across, down]: [T; 2]) -> [T; 2] {
        if self.swapped { [down, across] } else { [across, down] }
    }
}

impl From<Orientation> for Turn {
    fn from(orientation: Orientation) -> Self {
        let (mirrored, swapped) = match orientation {
            Orientation::NoTransforms => ([false, false], false),
            Orientation::FlipHorizontal => ([true, false], false),
            Orientation::FlipVertical => ([false, true], false),
            Orientation::Rotate180 => ([true, true], false),
            Orientation::Rotate90FlipH => ([false, false], true),
            Orientation::Rotate90 => ([true, false], true),
            Orientation::Rotate270 => ([false, true], true),
            Orientation::Rotate270FlipH => ([true, true], true),
        };
        Self { mirrored, swapped }
    }
}

/// How the same ground might look from another distance, heading or light.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct View {
    /// The share of the framed patch's width and height that is kept.
    pub(super) zoom: f64,
    /// Where the kept part lies in the room left over, from 0 to 1 on each axis.
    pub(super) shift: [f64; 2],
    pub(super) turn: Turn,
    /// The factor on red, green and blue.
    pub(super) gain: [f32; 3],
}

impl View {
    pub(crate) const PLAIN: Self =
        Self { zoom: 1.0, shift: [0.5; 2], turn: Turn { mirrored: [false; 2], swapped: false }, gain: [1.0; 3] };

    /// Up to twice as near, turned and mirrored at random, with exposure off by up to 30% and colours by 6%.
    pub(crate) fn random(seed: u64, photo: usize, round: usize) -> Self {
        let stir = |seed, with: usize| Rng::with_seed(seed).u64(..) ^ with as u64;
        let mut rng = Rng::with_seed(stir(stir(stir(seed, photo), round), 0));
        let mut factor = |most: f32| (most * (2.0 * rng.f32() - 1.0)).exp();
        let exposure = factor(0.26);
        Self {
            gain: [(); 3].map(|()| exposure * factor(0.06)),
            zoom: 0.5_f64.powf(rng.f64()),
            shift: [rng.f64(), rng.f64()],
            turn: Turn { mirrored: [rng.bool(), rng.bool()], swapped: rng.bool() },
        }
    }
}
