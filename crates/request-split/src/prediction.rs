//! The predicted stream that `-` reads.

use tare_clients::Options;
use tare_setup::{Client, Setup};
use tare_stream::{ClientRecord, Input, Reader, Record, Stdin};

/// It is empty when there is nothing to merge with.
#[derive(Default)]
pub struct PredictedStream {
    /// The `begin` and `end` of each filter that made it.
    pub frames: Vec<Record>,
    pub is_partial: bool,
    clients: Vec<ClientRecord>,
    /// All other records, each with the id of its client if it names one.
    records: Vec<(Option<String>, Record)>,
}

impl PredictedStream {
    pub fn read(stdin: Option<Stdin>) -> anyhow::Result<Self> {
        let mut reader = Reader::new(Vec::from_iter(stdin.map(Input::Stdin)));
        let mut prediction = Self::default();
        while let Some(record) = reader.next_record()? {
            record.refuse_launch()?;
            match record.kind() {
                "begin" | "end" => prediction.frames.push(record),
                "client" => prediction.clients.push(record.view()?),
                "request" => anyhow::bail!(
                    "{}: this stream already holds a real request; give - a predicted one",
                    record.place()
                ),
                _ => prediction.records.push((record.get("client")?, record)),
            }
        }
        Ok(Self { is_partial: reader.is_partial(), ..prediction })
    }

    /// Whether a stream was read at all.
    pub fn is_given(&self) -> bool {
        !(self.frames.is_empty() && self.clients.is_empty() && self.records.is_empty())
    }

    pub fn client(&self, id: &str) -> Option<&ClientRecord> {
        self.clients.iter().find(|record| record.client == id)
    }

    /// The records of one client, and those that name no client.
    pub fn of(&self, id: &str) -> impl Iterator<Item = &Record> {
        let is_its = move |client: &Option<String>| client.as_ref().is_none_or(|it| it == id);
        self.records.iter().filter(move |(client, _)| is_its(client)).map(|(_, record)| record)
    }

    /// Whether it says anything of this client.
    pub fn covers(&self, id: &str) -> bool {
        self.client(id).is_some() || self.records.iter().any(|(it, _)| it.as_deref() == Some(id))
    }

    /// A client's set-up: where the stream says that it is, or else where the flags do.
    pub fn open(
        &self,
        options: &Options,
        client: &'static Client,
    ) -> anyhow::Result<Box<dyn Setup>> {
        self.client(client.id).map_or_else(|| options.open(client), |record| options.adopt(record))
    }
}
