//! Sampling, speculation and routing, on each device against plain references.

mod cases;
mod contracts;
mod every_kernel;
mod huge;
mod reference;
mod routing;
mod sampling;
mod speculation;
mod support;
