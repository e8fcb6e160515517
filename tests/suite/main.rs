//! Host against device, and Velu against published vectors and other implementations.

mod accounts;
mod command_line;
mod diffie_hellman;
mod faults;
mod field;
mod formats;
mod frames;
mod group;
mod images;
mod limits;
mod logs;
mod oprf;
mod outside;
mod postgresql;
mod psi;
mod registration;
mod rfc9807;
mod selective_failure;
mod serial;
mod sessions;
mod special_fields;
mod storage;
mod suites;
mod support;
mod vectors;
mod yao;
