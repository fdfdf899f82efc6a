//! The private bridge to `io.storewatch`: one method from Java into the library, and one back.
//!
//! Each takes a message and gives a reply (see [`wire`]), so errors and text cross as plain bytes
//! and only this file touches the JVM. No thread of ours ever attaches: Java is called only on
//! threads that are inside [`exchange`].

#![allow(unsafe_code)]

mod bundle;
mod calls;
mod generation;
mod handles;
mod reader;
mod wire;

use std::ffi::c_void;
use std::panic;
use std::ptr;

use jni::objects::{JByteArray, JClass, JObject, JStaticMethodID};
use jni::refs::Global;
use jni::signature::ReturnType;
use jni::sys::{JNI_ERR, JNI_VERSION_1_8, jarray, jint};
use jni::{Env, EnvUnowned, JValue, JavaVM, NativeMethod, Outcome, jni_sig, jni_str};
use once_cell::sync::OnceCell;
use zeroize::Zeroizing;

use self::wire::{Reader, Writer};
use crate::{CallbackResult, Error, ErrorCode, Result, guard};

/// Room for the local references of one call into Java.
const LOCAL_REFERENCES: usize = 8;

static JAVA: OnceCell<Java> = OnceCell::new();

struct Java {
    vm: JavaVM,
    /// Never released. It also keeps the JVM from unloading the library under our threads.
    upcalls: Global<JClass<'static>>,
    dispatch: JStaticMethodID,
}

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

    let upcalls = env.find_class(jni_str!("io/storewatch/Upcalls"))?;
    let java = Java {
        vm: vm.clone(),
        dispatch: env.get_static_method_id(&upcalls, jni_str!("dispatch"), jni_sig!("(J[B)[B"))?,
        upcalls: env.new_global_ref(&upcalls)?,
    };
    if JAVA.set(java).is_err() {
        // It serves another class loader already, so this one goes on to load a copy.
        return Ok(());
    }

    let native = env.find_class(jni_str!("io/storewatch/Native"))?;
    // SAFETY: `exchange` has the signature of a static method from `byte[]` to `byte[]`.
    unsafe {
        let method = NativeMethod::from_raw_parts(
            jni_str!("exchange"),
            jni_str!("([B)[B"),
            exchange as *mut c_void,
        );
        env.register_native_methods(&native, &[method])?;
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

/// The number under which Java keeps a callback. Unlike a reference, any thread may drop it.
#[derive(Clone, Copy)]
struct Handler(i64);

impl Handler {
    /// Sends a message, and hands the reply to `read` unless the handler threw.
    fn ask<T>(
        self,
        message: &Writer,
        read: impl FnOnce(&mut Reader<'_>) -> Result<T>,
    ) -> Result<T> {
        let java = JAVA.get().ok_or(jni::errors::Error::UninitializedJavaVM);
        let reply = java.and_then(|java| java.call(self, message.message()));
        let reply = reply.map_err(|cause| {
            let message = format!("the JVM could not be called ({cause}). Check its free memory.");
            Error::new(ErrorCode::Unavailable, message)
        })?;
        let mut reply = Reader::new(&reply);
        match reply.error()? {
            Some(error) => Err(error),
            None => read(&mut reply),
        }
    }

    /// Runs a callback that has nothing to say unless it fails.
    fn tell(self, write: impl FnOnce(&mut Writer) -> &mut Writer) -> CallbackResult {
        Ok(self.ask(write(&mut Writer::default()), |_| Ok(()))?)
    }
}

impl Java {
    fn call(&self, handler: Handler, message: &[u8]) -> jni::errors::Result<Zeroizing<Vec<u8>>> {
        self.vm.with_local_frame(LOCAL_REFERENCES, |env| {
            let reply = self.dispatch(env, handler, message);
            // Java catches what handlers throw. This is for when it has no memory or stack to do so.
            if reply.is_err() {
                env.exception_clear();
            }
            reply
        })
    }

    fn dispatch(
        &self,
        env: &mut Env<'_>,
        handler: Handler,
        message: &[u8],
    ) -> jni::errors::Result<Zeroizing<Vec<u8>>> {
        let message = env.byte_array_from_slice(message)?;
        let arguments = [JValue::Long(handler.0), JValue::Object(&message)].map(|it| it.as_jni());
        // SAFETY: the method was looked up in this class with this signature.
        let reply: JObject<'_> = unsafe {
            env.call_static_method_unchecked(
                &self.upcalls,
                self.dispatch,
                ReturnType::Array,
                &arguments,
            )
        }?
        .l()?;
        // SAFETY: that signature returns `byte[]`, and the reference is not used otherwise.
        let reply = unsafe { JByteArray::from_raw(env, reply.into_raw()) };
        let bytes = Zeroizing::new(env.convert_byte_array(&reply)?);
        reply.set_region(env, 0, &vec![0; bytes.len()])?;
        Ok(bytes)
    }
}
