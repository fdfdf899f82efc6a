//! The elliptic curves that TLS stacks know by name.

use super::ber::{Element, INTEGER};
use super::name::hex;

pub(super) const P256: &str = "1.2.840.10045.3.1.7";
pub(super) const P384: &str = "1.3.132.0.34";
pub(super) const P521: &str = "1.3.132.0.35";
pub(super) const P256K1: &str = "1.3.132.0.10";

pub(super) struct Curve {
    pub oid: &'static str,
    pub oid_der: &'static [u8],
    order: &'static str,
}

const CURVES: &[Curve] = &[
    Curve {
        oid: P256,
        oid_der: b"\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07",
        order: "ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551",
    },
    Curve {
        oid: P384,
        oid_der: b"\x06\x05\x2b\x81\x04\x00\x22",
        order: "ffffffffffffffffffffffffffffffffffffffffffffffffc7634d81f4372ddf58\
                1a0db248b0a77aecec196accc52973",
    },
    Curve {
        oid: P521,
        oid_der: b"\x06\x05\x2b\x81\x04\x00\x23",
        order: "01ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff\
                fa51868783bf2f966b7fcc0148f709a5d03bb5c9b8899c47aebb6fb71e91386409",
    },
    Curve {
        oid: P256K1,
        oid_der: b"\x06\x05\x2b\x81\x04\x00\x0a",
        order: "fffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141",
    },
];

/// The curve that these explicit parameters spell out, told by its order.
///
/// The parameters are not used any further, so other numbers under a known order gain nothing.
pub(super) fn identify(parameters: Element<'_>) -> Option<&'static Curve> {
    let mut fields = parameters.fields();
    fields.required(INTEGER).ok()?;
    let (_field, _coefficients, _generator) = (fields.next()?, fields.next()?, fields.next()?);
    let order = hex(fields.integer().ok()?, "");
    CURVES.iter().find(|curve| curve.order == order)
}
