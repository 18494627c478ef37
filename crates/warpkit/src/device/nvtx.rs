//! NVTX ranges, by the protocol through which a tool such as Nsight Systems joins a program.
//!
//! The tool names its library in a variable. That library is handed tables of empty slots, one slot
//! for each NVTX function, and puts its own functions in those that it cares for.

use std::{
    ffi::{CString, c_char, c_int, c_void},
    mem::transmute,
    ptr,
    sync::{
        Once, OnceLock,
        atomic::{AtomicPtr, Ordering::Acquire},
    },
};

const VERSION: u16 = 3;
/// The functions in each of NVTX's modules, by its number. In both lists, 0 stands for none.
const MODULE_SIZES: [u32; 7] = [0, 16, 9, 15, 7, 16, 7];
const MOST_FUNCTIONS: usize = 16;
/// The module of the functions that take a domain, and three of those.
const DOMAINS: usize = 5;
const PUSH: usize = 4;
const POP: usize = 5;
const CREATE: usize = 12;
/// `NVTX_MESSAGE_TYPE_ASCII`.
const TEXT: i32 = 1;

type Slot = AtomicPtr<c_void>;
type Domain = *mut c_void;
type Initialize = unsafe extern "system" fn(extern "system" fn(u32) -> *const c_void) -> c_int;
type Create = unsafe extern "system" fn(*const c_char) -> Domain;
type Push = unsafe extern "system" fn(Domain, *const Attributes) -> c_int;
type Pop = unsafe extern "system" fn(Domain) -> c_int;

/// `nvtxEventAttributes_t`.
#[repr(C)]
struct Attributes {
    version: u16,
    size: u16,
    /// The category, the colour and the payload.
    unset: [u32; 7],
    message_type: i32,
    message: *const c_char,
}

/// `NvtxExportTableCallbacks`.
#[repr(C)]
struct Callbacks {
    size: usize,
    module_table: unsafe extern "system" fn(u32, *mut *const Option<&Slot>, *mut u32) -> c_int,
}

/// `NvtxExportTableVersionInfo`.
#[repr(C)]
struct VersionInfo {
    size: usize,
    version: u32,
    reserved: u32,
    set_tools_version: extern "system" fn(u32),
}

static SLOTS: [[Slot; MOST_FUNCTIONS]; MODULE_SIZES.len()] =
    [const { [const { Slot::new(ptr::null_mut()) }; MOST_FUNCTIONS] }; MODULE_SIZES.len()];

extern "system" fn export_table(which: u32) -> *const c_void {
    extern "system" fn ignore(_: u32) {}
    static CALLBACKS: Callbacks = Callbacks {
        size: size_of::<Callbacks>(),
        module_table,
    };
    static VERSION_INFO: VersionInfo = VersionInfo {
        size: size_of::<VersionInfo>(),
        version: VERSION as u32,
        reserved: 0,
        set_tools_version: ignore,
    };
    match which {
        1 => ptr::from_ref(&CALLBACKS).cast(),
        3 => ptr::from_ref(&VERSION_INFO).cast(),
        _ => ptr::null(),
    }
}

/// Gives the addresses of a module's slots, between two nulls.
///
/// # Safety
/// Each pointer is null, or can be written.
unsafe extern "system" fn module_table(
    module: u32,
    table: *mut *const Option<&Slot>,
    size: *mut u32,
) -> c_int {
    let Some(&count @ 1..) = MODULE_SIZES.get(module as usize) else {
        return 0;
    };
    let slot = |at| {
        (1..count)
            .contains(&at)
            .then(|| &SLOTS[module as usize][at as usize])
    };
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(table) = table.as_mut() {
            // A tool may keep it.
            *table = Vec::from_iter((0..=count).map(slot)).leak().as_ptr();
        }
        if let Some(size) = size.as_mut() {
            *size = count;
        }
    }
    1
}

struct Tool {
    domain: Domain,
    push: Push,
    pop: Pop,
}

// SAFETY: NVTX's functions and handles may be used from any thread.
unsafe impl Send for Tool {}
// SAFETY: as above.
unsafe impl Sync for Tool {}

static TOOL: OnceLock<Tool> = OnceLock::new();

/// Lets in the tool that started this process, if one did. As in NVTX itself, one that cannot be
/// loaded, or that declines, is no error.
pub(crate) fn attach() {
    static ATTACHED: Once = Once::new();
    ATTACHED.call_once(|| _ = load().map(|tool| TOOL.set(tool)));
}

fn load() -> Option<Tool> {
    let path = std::env::var_os("NVTX_INJECTION64_PATH").filter(|it| !it.is_empty())?;
    // SAFETY: the variable names an NVTX tool, whose functions have the types that the protocol gives.
    unsafe {
        // Never unloaded, since it may have started threads.
        let library = Box::leak(Box::new(libloading::Library::new(path).ok()?));
        let initialize = library.get::<Initialize>("InitializeInjectionNvtx2").ok()?;
        if initialize(export_table) == 0 {
            return None;
        }
        let filled = |at: usize| SLOTS[DOMAINS][at].load(Acquire);
        let create = transmute::<*mut c_void, Option<Create>>(filled(CREATE));
        Some(Tool {
            push: transmute::<*mut c_void, Option<Push>>(filled(PUSH))?,
            pop: transmute::<*mut c_void, Option<Pop>>(filled(POP))?,
            domain: create.map_or(ptr::null_mut(), |create| create(c"warpkit".as_ptr())),
        })
    }
}

#[inline(always)]
pub(crate) fn is_on() -> bool {
    TOOL.get().is_some()
}

/// Opens a range on this thread, if a tool is listening.
#[cold]
pub(crate) fn push(name: &str) {
    let Some(tool) = TOOL.get() else { return };
    let message = CString::new(name.replace('\0', " ")).expect("its NULs were replaced");
    let attributes = Attributes {
        version: VERSION,
        size: size_of::<Attributes>() as u16,
        unset: [0; 7],
        message_type: TEXT,
        message: message.as_ptr(),
    };
    // SAFETY: the tool copies what it keeps of the attributes.
    unsafe { (tool.push)(tool.domain, &attributes) };
}

/// Closes this thread's last range.
#[cold]
pub(crate) fn pop() {
    if let Some(tool) = TOOL.get() {
        // SAFETY: the domain is the tool's own.
        unsafe { (tool.pop)(tool.domain) };
    }
}
