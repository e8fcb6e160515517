"""Proves Velu's field assembly correct. docs/proofs.md says what that means, and what is trusted."""
