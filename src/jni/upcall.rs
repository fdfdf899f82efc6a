//! Calls from the library into Java.

use jni::objects::{JByteArray, JClass, JObject, JStaticMethodID};
use jni::refs::Global;
use jni::signature::ReturnType;
use jni::{Env, JValue, JavaVM, jni_sig, jni_str};
use once_cell::sync::OnceCell;
use zeroize::Zeroizing;

use super::wire::{Reader, Writer};
use crate::{Error, ErrorCode, Result};

/// Room for the local references of one call into Java.
pub(super) const LOCAL_REFERENCES: usize = 8;

static JAVA: OnceCell<Java> = OnceCell::new();

/// Sends every later call to this class. False if the library has one already.
pub(super) fn connect(
    vm: &JavaVM,
    env: &mut Env<'_>,
    bridge: &JClass<'_>,
) -> jni::errors::Result<bool> {
    let java = Java {
        vm: vm.clone(),
        dispatch: env.get_static_method_id(bridge, jni_str!("dispatch"), jni_sig!("(J[B)[B"))?,
        bridge: env.new_global_ref(bridge)?,
    };
    Ok(JAVA.set(java).is_ok())
}

/// The number under which Java keeps a callback. Unlike a reference, any thread may drop it.
#[derive(Clone, Copy)]
pub(super) struct Handler(i64);

impl Handler {
    pub fn read(request: &mut Reader<'_>) -> Result<Self> {
        request.number().map(Self)
    }

    /// Sends a message, and hands the reply to `read` unless the handler threw.
    pub fn ask<T>(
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
        if reply.is_empty() {
            return read(&mut Reader::new(&[]));
        }
        let mut reply = Reader::new(&reply);
        match reply.error()? {
            Some(error) => Err(error),
            None => read(&mut reply),
        }
    }

    /// Runs a callback that has nothing to say unless it fails.
    pub fn tell(self, write: impl FnOnce(&mut Writer) -> &mut Writer) -> Result<()> {
        self.ask(write(&mut Writer::default()), |_| Ok(()))
    }
}

struct Java {
    vm: JavaVM,
    /// Never released. It also keeps the JVM from unloading the library under our threads.
    bridge: Global<JClass<'static>>,
    dispatch: JStaticMethodID,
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
                &self.bridge,
                self.dispatch,
                ReturnType::Array,
                &arguments,
            )
        }?
        .l()?;
        if reply.is_null() {
            return Ok(Zeroizing::default());
        }
        // SAFETY: that signature returns `byte[]`, and the reference is not used otherwise.
        let reply = unsafe { JByteArray::from_raw(env, reply.into_raw()) };
        let bytes = Zeroizing::new(env.convert_byte_array(&reply)?);
        reply.set_region(env, 0, &vec![0; bytes.len()])?;
        Ok(bytes)
    }
}
