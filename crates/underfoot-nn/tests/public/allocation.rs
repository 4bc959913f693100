use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use underfoot_nn::{Backbone, Plan, Size};

use crate::noise;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes straight to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn running_an_image_allocates_nothing() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let count = || pool.broadcast(|_| ALLOCATIONS.get());
    for (backbone, block) in [(Backbone::MobileNetV2, "blocks.3.1"), (Backbone::InceptionV3, "Mixed_5b")] {
        let plan = Plan::new(&backbone.features().cut(block).unwrap().random(0), Size::square(128)).unwrap();
        let image = noise("image", plan.input_len());
        let (mut alone, mut shared) = (plan.scratch(), plan.scratch_for_threads(2));

        let before = ALLOCATIONS.get();
        plan.run(&image, &mut alone).unwrap();
        assert_eq!(ALLOCATIONS.get(), before);

        // A pool's threads allocate when they first look for work.
        pool.install(|| plan.run(&image, &mut shared).map(drop)).unwrap();
        let before = count();
        pool.install(|| plan.run(&image, &mut shared).map(drop)).unwrap();
        assert_eq!(count(), before);
    }
}
