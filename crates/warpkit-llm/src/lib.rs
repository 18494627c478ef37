//! The parts of an LLM server around the model, on [warpkit]'s public API alone.
