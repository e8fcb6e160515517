//! Velu's transports, TLS, listener and private files.
