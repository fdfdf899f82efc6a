//! The roles as C constants.

use std::ffi::c_int;

use crate::Role;

/// One of the STOREWATCH_ROLE_* values.
pub type storewatch_role = c_int;
/// Every callback runs. A new reloader is a primary.
pub const STOREWATCH_ROLE_PRIMARY: storewatch_role = 1;
/// Stores are followed and checked, but primary-only callbacks wait for a promotion.
pub const STOREWATCH_ROLE_STANDBY: storewatch_role = 2;

pub(super) fn role_number(role: Role) -> storewatch_role {
    match role {
        Role::Primary => STOREWATCH_ROLE_PRIMARY,
        Role::Standby => STOREWATCH_ROLE_STANDBY,
    }
}
