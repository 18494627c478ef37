//! Numbers and arithmetic that std lacks.
