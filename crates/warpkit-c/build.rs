//! Names the shared library. A program that links it by its path would otherwise look for it there.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Later releases keep the interface, so the name has no version.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libwarpkit_c.so");
    }
}
