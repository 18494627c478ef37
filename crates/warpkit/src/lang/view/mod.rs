//! Strided views of memory.
