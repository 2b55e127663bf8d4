//! Writes the stream of a real request.

use std::io::Write;

use tare_cli::{Env, Exit};
use tare_clients::{ClientFlags, Options};
use tare_request::SentRequest;
use tare_setup::Setup;
use tare_setup::request::{Itemised, Piece, itemise};
use tare_stream::{
    Basis, ClientRecord, Item, ItemKind, Load, Mode, Posture, RequestRecord, RequestSource, Server,
    Status, Warning, Writer,
};
use tare_tokens::Counter;
use tare_tokens::models::Scale;

use crate::counting::Counting;
use crate::merge::{self, Predicted};
use crate::prediction::PredictedStream;
use crate::{COMMAND, FoundRequest};

pub struct StreamOutput<'a> {
    pub flags: &'a ClientFlags,
    pub env: &'a Env,
    pub counter: Counter,
    pub prediction: &'a PredictedStream,
}

impl StreamOutput<'_> {
    pub fn write(mut self, found: Vec<FoundRequest>, out: &mut dyn Write) -> anyhow::Result<Exit> {
        let mut out = Writer::begin(COMMAND.name, out)?;
        if self.prediction.is_partial {
            out.mark_partial();
        }
        self.prediction.frames.iter().try_for_each(|frame| out.write(frame))?;
        found.into_iter().try_for_each(|found| self.write_one(found, &mut out))?;
        out.end()?;
        Ok(Exit::Fine)
    }

    fn write_one(
        &mut self,
        found: FoundRequest,
        out: &mut Writer<impl Write>,
    ) -> anyhow::Result<()> {
        let (setup, id, prediction) = (self.open(&found)?, found.client.id, self.prediction);
        let FoundRequest { recorded, source, mut notes, client } = found;
        let is_merged = prediction.covers(id);
        if prediction.is_given() && !is_merged {
            notes.push(format!(
                "the request is from {}, and the predicted stream is not, so they are not merged; \
                 give both filters the same --client",
                client.title
            ));
        }
        if setup.context().model.is_none() {
            let why = "the request names no model, so it is not known whose tokens to count";
            notes.push(format!("{why}; give --model"));
        }
        if recorded.is_side {
            notes.push("this request is a subagent's, and not the main conversation's".to_owned());
        }
        let predicted = || prediction.of(id).filter(|_| is_merged);
        let mut items = Predicted::new(predicted())?;
        let mut cut = itemise(&*setup, recorded, &items.items);
        let (cx, is_whole) = (setup.context(), cut.rest.gaps.is_empty() && !cut.rest.is_partial);
        let model = cx.model.as_deref();
        let scale = Scale::of(model, client.unit);
        let mut counting = Counting { counter: &mut self.counter, client: id, model, scale };

        let record = cx.record();
        let headless = cut.rest.headless.unwrap_or(record.headless);
        out.write(&ClientRecord { from_request: true, headless, ..record })?;
        out.write(&request_record(id, &cut, source))?;
        out.write(&posture(&*setup, &cut.pieces))?;
        for server in merge::servers(id, &cut.servers, predicted(), is_whole)? {
            out.write(&server)?;
            absence(&serde_json::from_value(server)?, source).map_or(Ok(()), |it| out.warn(it))?;
        }

        let deferred = cut.pieces.iter().filter(|it| it.item.load == Some(Load::Deferred));
        let deferred = deferred.filter_map(|it| it.item.server.clone()).collect();
        notes.extend(items.find_loaded(&cut.rest.request)?);
        let matches = items.take_matches(&mut cut.pieces);
        let messages = counting.messages(&cut.rest.request);
        let unsplit = counting.unsplit(&mut cut, &messages);
        unsplit.iter().try_for_each(|item| out.write(item))?;
        for (piece, matched) in cut.pieces.into_iter().zip(matches) {
            let item = counting.writable(piece);
            match matched {
                Some(record) => out.write(&merge::overlaid(record, &item)?)?,
                None => out.write(&Item { unpredicted: is_merged, ..item })?,
            }
        }
        let why = match is_whole {
            true => "it was predicted, and the request does not have it",
            _ if unsplit.is_some() => {
                "the transcript does not show it; if sent, it is in `unsplit`"
            }
            false => "it was predicted, and the part of the request that could be read lacks it",
        };
        items.unsent(why, &deferred)?.iter().try_for_each(|record| out.write(record))?;
        messages.iter().try_for_each(|message| out.write(message))?;

        for record in predicted().filter(|record| ItemKind::of(record.kind()).is_none()) {
            match record.kind() {
                "server" | "posture" => {}
                "warning" => still_true(record.view()?).map_or(Ok(()), |it| out.write(&it))?,
                _ => out.write(record)?,
            }
        }
        let gaps =
            cut.rest.gaps.into_iter().map(|it| Warning { client: Some(id.to_owned()), ..it });
        notes.into_iter().map(|note| cx.warning(note)).chain(gaps).try_for_each(|it| out.warn(it))
    }

    /// The client's set-up, with the model and the release that the request shows.
    fn open(&self, found: &FoundRequest) -> anyhow::Result<Box<dyn Setup>> {
        let completed = found.completing(self.flags.clone())?;
        let is_predicted = self.prediction.client(found.client.id).is_some();
        let options = Options::new(if is_predicted { self.flags } else { &completed }, self.env)?;
        let mut setup = self.prediction.open(&options, found.client)?;
        let SentRequest { request, version, .. } = &found.recorded;
        // `--model` says what a gateway's own name for a model stands for.
        if let Some(real) = request.model.as_deref().filter(|_| self.flags.model.is_none()) {
            // A request does not show a setting, such as `[1m]`, that widens the model's window.
            let configured = [setup.model(setup.context().model.as_deref()), setup.model(None)];
            let is_same = |id: &String| id.split('[').next() == Some(real);
            let same = configured.into_iter().rev().find(|it| it.id.as_ref().is_some_and(is_same));
            let window = same.unwrap_or_else(|| setup.model(Some(real))).context_window;
            let cx = setup.context_mut();
            (cx.model, cx.context_window) = (Some(real.to_owned()), window);
        }
        // A saved request may be from another machine, and so not from the installed release.
        if version.is_some()
            || found.source == RequestSource::File && self.flags.versions.is_empty()
        {
            setup.context_mut().version.clone_from(version);
        }
        Ok(setup)
    }
}

fn request_record(client: &str, cut: &Itemised, source: RequestSource) -> RequestRecord {
    let SentRequest { request, billed, path, session, date, version, .. } = &cut.rest;
    RequestRecord {
        client: client.to_owned(),
        api: request.api,
        model: request.model.clone(),
        billed: *billed,
        source,
        path: path.clone(),
        session: session.clone(),
        date: date.clone(),
        version: version.clone(),
        system: cut.has_system,
        tool_choice: request.tool_choice.map(str::to_owned),
        thinking: request.thinking.map(str::to_owned),
    }
}

/// The mode is the request's. The windows are not in a request, so they come from the settings.
fn posture(setup: &dyn Setup, pieces: &[Piece]) -> Posture {
    let predicted = setup.posture(false);
    let (mode, reason) = match pieces.iter().any(|it| it.item.load == Some(Load::Deferred)) {
        true => (Mode::DefersAll, "the request has deferred tools"),
        false => (Mode::LoadsUpfront, "the request has no deferred tool"),
    };
    Posture {
        client: predicted.client,
        mode,
        reason: reason.to_owned(),
        basis: Basis::Observed,
        model: predicted.model,
        context_window: predicted.context_window,
        auto_compact_window: predicted.auto_compact_window,
        auto_compact_threshold: predicted.auto_compact_threshold,
        deferral_cost: predicted.deferral_cost,
        own_cost: predicted.own_cost,
        ..Posture::default()
    }
}

/// The warning for a server whose items the request lacks. A past request is whole without a server
/// that had failed. But a probe stands for the requests to come, in which the server may work.
fn absence(server: &Server, source: RequestSource) -> Option<Warning> {
    let (name, why) = (&server.name, server.own_reason().unwrap_or("it did not connect"));
    let settle = match server.status {
        status if !status.is_failure() => return None,
        Status::Incomplete => Some("measure a request that is sent after it has connected"),
        _ if source == RequestSource::Probe => Some("mend the server or turn it off"),
        _ => None,
    };
    let message = format!("server {name}: the request has none of its tools, since {why}");
    Some(Warning {
        floor: settle.is_some(),
        subject: settle.map(|_| name.clone()),
        settle: settle.map(str::to_owned),
        ..Warning::new(&server.client, message).about_server(name)
    })
}

/// A fault in the user's files is still worth knowing, though it no longer leaves the total in
/// doubt. Any other warning was about the prediction itself.
fn still_true(warning: Warning) -> Option<Warning> {
    let is_of_set_up = warning.path.is_some() || warning.server.is_some();
    is_of_set_up.then_some(Warning { floor: false, subject: None, settle: None, ..warning })
}
