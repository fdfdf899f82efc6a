//! The private bridge to `io.storewatch`: one method from Java into the library, and one back.
//!
//! Each takes a message and gives a reply (see [`wire`]), so errors and text cross as plain bytes
//! and only this file and [`upcall`] touch the JVM. No thread of ours ever attaches: Java is called
//! only on threads that are inside [`exchange`].

#![allow(unsafe_code)]

mod bundle;
mod calls;
mod connections;
mod handles;
mod installer;
mod lists;
mod reader;
mod status;
mod upcall;
mod wire;

use std::ffi::c_void;
use std::panic;
use std::ptr;

use jni::objects::{JByteArray, JClass};
use jni::sys::{JNI_ERR, JNI_VERSION_1_8, jarray, jint};
use jni::{Env, EnvUnowned, JValue, JavaVM, NativeMethod, Outcome, jni_sig, jni_str};
use zeroize::Zeroizing;

use self::upcall::LOCAL_REFERENCES;
use self::wire::{Reader, Writer};
use crate::guard;

/// Binds the native method, unless the jar is of another version.
///
/// With binding by symbol name, the JVM could not pass over an installed library of the wrong
/// version and use the jar's own.
#[unsafe(no_mangle)]
unsafe extern "system" fn JNI_OnLoad(vm: *mut jni::sys::JavaVM, _: *mut c_void) -> jint {
    let bound = panic::catch_unwind(|| {
        // SAFETY: the JVM passes a pointer to itself.
        let vm = unsafe { JavaVM::from_raw(vm) };
        vm.with_local_frame(LOCAL_REFERENCES, |env| bind(&vm, env))
    });
    match bound {
        Ok(Ok(())) => JNI_VERSION_1_8,
        // Another JNI library that links to this one is being loaded, and the jar is not in use.
        // The jar checks its own dependencies before it loads the library.
        Ok(Err(jni::errors::Error::NoClassDefFound { .. })) => JNI_VERSION_1_8,
        _ => JNI_ERR,
    }
}

fn bind(vm: &JavaVM, env: &mut Env<'_>) -> jni::errors::Result<()> {
    let loader = env.find_class(jni_str!("io/storewatch/NativeLibrary"))?;
    let version = env.new_string(env!("CARGO_PKG_VERSION"))?;
    env.call_static_method(
        &loader,
        jni_str!("requireVersion"),
        jni_sig!("(Ljava/lang/String;)V"),
        &[JValue::Object(&version)],
    )?;

    let bridge = env.find_class(jni_str!("io/storewatch/Bridge"))?;
    if !upcall::connect(vm, env, &bridge)? {
        // It serves another class loader already, so this one goes on to load a copy.
        return Ok(());
    }

    // SAFETY: `exchange` has the signature of a static method from `byte[]` to `byte[]`.
    unsafe {
        let method = NativeMethod::from_raw_parts(
            jni_str!("exchange"),
            jni_str!("([B)[B"),
            exchange as *mut c_void,
        );
        env.register_native_methods(&bridge, &[method])?;
    }
    env.call_static_method(&loader, jni_str!("markBound"), jni_sig!("()V"), &[])?;
    Ok(())
}

/// Answers one request. Null means that the JVM could not take the reply.
extern "system" fn exchange<'local>(
    mut env: EnvUnowned<'local>,
    _: JClass<'local>,
    request: JByteArray<'local>,
) -> jarray {
    let outcome = env.with_env(|env| {
        let request = Zeroizing::new(env.convert_byte_array(&request)?);
        let mut reply = Writer::default();
        reply.error(None);
        let answered = guard::internal(|| calls::answer(&mut Reader::new(&request), &mut reply));
        if let Err(error) = answered {
            reply = Writer::default();
            reply.error(Some(&error));
        }
        env.byte_array_from_slice(reply.message())
    });
    match outcome.into_outcome() {
        Outcome::Ok(reply) => reply.into_raw(),
        Outcome::Err(_) | Outcome::Panic(_) => ptr::null_mut(),
    }
}
