//! Addresses, version constraints, the module model and provider schemas.
