//! The connections that Java has open. It knows each by a number of its own.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;

use super::wire::{Reader, Writer, garbled};
use crate::material::admission::Stack;
use crate::{Bundle, Peer, Result};

#[derive(Default)]
pub(super) struct Connections(Mutex<HashMap<i64, Arc<Peer>>>);

impl Connections {
    pub fn answer(
        &self,
        bundle: &Bundle,
        operation: &str,
        request: &mut Reader<'_>,
        reply: &mut Writer,
    ) -> Result<()> {
        let record = |request: &mut Reader<'_>| {
            let chain = request.list(Reader::bytes);
            chain.map(|chain| bundle.activity().record_peer(&chain, Stack::Jvm))
        };
        match operation {
            "record_peer" => record(request)?.note_admission(),
            "open_connection" => {
                let (id, disconnects) = (request.number()?, request.flag()?);
                reply.optional(self.open(id, record(request)?, disconnects));
            }
            "release_connection" => {
                let id = request.number()?;
                self.0.lock().remove(&id);
            }
            "report_cut_off" => {
                let peer = self.0.lock().remove(&request.number()?);
                peer.inspect(|it| it.report_cut_off());
            }
            "cut_off" => self.cut_off(reply),
            _ => return Err(garbled()),
        }
        Ok(())
    }

    /// Gives the reason if it is cut off at once. It has nothing to lose by that, so it need not wait.
    fn open(&self, id: i64, peer: Peer, disconnects: bool) -> Option<String> {
        if let Some(refusal) = disconnects.then(|| peer.check().err()).flatten() {
            peer.report_cut_off();
            return Some(refusal.to_string());
        }
        self.0.lock().insert(id, Arc::new(peer));
        None
    }

    /// Answers with those to close now, and with the time of the next. Each counts once it is closed.
    fn cut_off(&self, reply: &mut Writer) {
        // A copy, since judging verifies signatures and no handshake must wait for that.
        let open = self.0.lock().clone();
        let (mut due, mut next) = (Vec::new(), None::<SystemTime>);
        for (id, peer) in open {
            match peer.cut_off_time() {
                None => {}
                Some(time) if time > SystemTime::now() => {
                    next = Some(next.map_or(time, |next| next.min(time)));
                }
                Some(_) => due.push(id),
            }
        }
        reply.list(&due, |out, &id| out.number(id));
        reply.optional_time(next);
    }
}
