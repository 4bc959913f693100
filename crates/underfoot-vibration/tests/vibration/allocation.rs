use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use underfoot_vibration::{ConditionerParams, Extractor, Framing};

use crate::features::everything;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes unchanged to the system allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn streaming_allocates_nothing() {
    let framing = Framing::new(100.0, 100, 50).unwrap();
    for rate in [100.0, 237.0] {
        let planned = ConditionerParams::new(framing, 1).input_rate(rate).side_channel(1.0).build().unwrap();
        let (mut conditioner, mut extractor) = (planned.clone(), Extractor::new(&everything(100), framing).unwrap());
        let mut row = vec![0.0; extractor.width()];
        let before = ALLOCATIONS.get();
        for i in (0..5000).filter(|i| i % 37 != 0 && i % 1000 < 900) {
            let (stamp, value) = (f64::from(i) / rate, if i % 91 == 0 { f32::NAN } else { (i as f32).sin() });
            conditioner.push_side(0, stamp, value).unwrap();
            conditioner.push(stamp, &[value], |frame| extractor.extract(frame.channels(), &mut row)).unwrap();
        }
        assert_eq!(ALLOCATIONS.get(), before);
        assert!(conditioner.repairs().frames > 20);
    }
}
