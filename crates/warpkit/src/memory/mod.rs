//! Typed device memory: buffers, slices of them, and scalars.

mod buffer;
mod debug;
mod pinned;
mod scalar;
mod slice;
mod span;
mod view;

pub use buffer::Buffer;
pub use pinned::PinnedBuffer;
pub use scalar::{Deferred, Scalar};
pub use slice::{Slice, SliceMut};
pub use span::{Span, SpanMut};
pub use view::{BufferView, BufferViewMut};
