//! A tool's side of NVTX, built by the test. It prints the domain's name, and each range in brackets.

use std::{
    ffi::{CStr, c_char},
    ptr,
};

const DOMAIN: usize = 0xd0;

#[repr(C)]
struct Attributes {
    version: u16,
    size: u16,
    category: u32,
    colour_type: i32,
    colour: u32,
    payload_type: i32,
    reserved: i32,
    payload: u64,
    message_type: i32,
    message: *const c_char,
}

#[repr(C)]
struct Callbacks {
    size: usize,
    module_table: extern "C" fn(u32, *mut *const *mut usize, *mut u32) -> i32,
}

unsafe extern "C" fn create(name: *const c_char) -> usize {
    eprint!("{}: ", unsafe { CStr::from_ptr(name) }.to_string_lossy());
    DOMAIN
}

unsafe extern "C" fn push(domain: usize, range: &Attributes) -> i32 {
    assert_eq!((domain, range.version, range.size), (DOMAIN, 3, 48));
    assert_eq!((range.payload_type, range.message_type), (0, 1));
    let name = unsafe { CStr::from_ptr(range.message) };
    eprint!("[{}", name.to_string_lossy());
    0
}

extern "C" fn pop(domain: usize) -> i32 {
    assert_eq!(domain, DOMAIN);
    eprint!("]");
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn InitializeInjectionNvtx2(table: extern "C" fn(u32) -> *const u32) -> i32 {
    let callbacks = unsafe { &*table(1).cast::<Callbacks>() };
    assert_eq!((callbacks.size, unsafe { *table(3).add(2) }), (16, 3));
    let (mut slots, mut count) = (ptr::null(), 0);
    assert_eq!((callbacks.module_table)(7, &mut slots, &mut count), 0);
    // Real tools fill every module.
    for module in [1, 2, 3, 4, 6, 5] {
        assert_eq!((callbacks.module_table)(module, &mut slots, &mut count), 1);
        (1..count as usize).for_each(|at| unsafe { **slots.add(at) = 1 });
    }
    for (at, function) in [(4, push as *const ()), (5, pop as _), (12, create as _)] {
        unsafe { **slots.add(at) = function as usize };
    }
    1
}
