//! Stands for both libraries of a driver with one GTX 970. It is built by the test.
#![allow(non_snake_case)]

use std::{
    env,
    ffi::{CStr, c_char},
};

fn give<T>(out: &mut T, value: T) -> u32 {
    *out = value;
    0
}

unsafe fn give_text(out: *mut c_char, text: &CStr) -> u32 {
    unsafe { out.copy_from(text.as_ptr(), text.count_bytes() + 1) };
    0
}

macro_rules! export {
    ($($name:ident($($argument:ident: $ty:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $ty),*) -> u32 $body
    )*};
}

export! {
    cuInit(_flags: u32) { env::var("MOCK_INIT_STATUS").unwrap().parse().unwrap() }
    cuGetErrorString(_code: u32, out: &mut *const c_char) { give(out, c"a mock failure".as_ptr()) }
    cuDriverGetVersion(out: &mut i32) { give(out, 12_040) }
    cuStreamGetCaptureInfo_v2() { unreachable!() }
    cuEventElapsedTime() { unreachable!() }
    cuThreadExchangeStreamCaptureMode() { 0 }
    cuDeviceGetCount(out: &mut i32) { give(out, 1) }
    cuDeviceGet(out: &mut i32, ordinal: i32) { give(out, ordinal) }
    cuDeviceGetName(out: *mut c_char) { unsafe { give_text(out, c"GeForce GTX 970") } }
    cuDeviceTotalMem_v2(out: &mut usize) { give(out, 4000 << 20) }
    cuDeviceGetAttribute(out: &mut i32, which: u32) { give(out, attribute(which)) }

    nvmlInit_v2() { 0 }
    nvmlSystemGetDriverVersion(out: *mut c_char) { unsafe { give_text(out, c"550.54.14") } }
    nvmlDeviceGetHandleByPciBusId_v2(address: *const c_char) {
        (unsafe { CStr::from_ptr(address) } != c"0000:3B:00.0").into()
    }
    nvmlDeviceGetMemoryInfo_v2(_gpu: usize, out: &mut [u64; 5]) {
        assert_eq!(out[0] as u32, 0x0200_0028);
        give(out, [out[0], 4096 << 20, 96 << 20, 3700 << 20, 300 << 20])
    }
}

/// By the numbers of `CUdevice_attribute`.
fn attribute(which: u32) -> i32 {
    match which {
        8 | 97 => 48 << 10,  // a block's shared memory
        12 | 82 => 64 << 10, // registers
        13 => 1_178_000,     // the clock, in kHz
        16 => 13,            // multiprocessors
        33 => 0x3b,          // the PCI bus
        36 => 3_505_000,     // the memory's clock
        37 => 256,           // its bus
        38 => 1792 << 10,    // the L2 cache
        39 => 2048,          // a multiprocessor's threads
        75 => 5,             // the compute capability
        76 => 2,
        81 => 96 << 10, // a multiprocessor's shared memory
        106 => 32,      // its blocks
        _ => 0,
    }
}
