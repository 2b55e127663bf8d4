//! `--last`: the request of the project's newest session.

use anyhow::Context;
use jiff::Timestamp;
use tare_cli::exit::complain;
use tare_clients::Options;
use tare_setup::transcript;
use tare_stream::RequestSource;

use crate::FoundRequest;
use crate::prediction::PredictedStream;

pub fn find(options: &Options, prediction: &PredictedStream) -> anyhow::Result<FoundRequest> {
    let readable = tare_clients::CLIENTS.iter().copied().filter(|it| it.transcripts.is_some());
    let clients = options.client.map_or_else(|| Vec::from_iter(readable), |named| vec![named]);
    let setups = clients.into_iter().map(|client| prediction.open(options, client));
    let setups = setups.collect::<anyhow::Result<Vec<_>>>()?;
    // A predicted stream says which client is meant. Otherwise it is the one that was used last.
    let setup = setups.iter().rev().max_by_key(|setup| {
        let cx = setup.context();
        let newest = (setups.len() > 1).then(|| transcript::of_project(cx).next()).flatten();
        let written = newest.and_then(|it| it.metadata().ok()?.modified().ok());
        (prediction.covers(cx.client.id), written)
    });
    let cx = setup.context("no client's transcripts can be read")?.context();
    let (client, (recorded, passed)) = (cx.client, transcript::newest_request(cx)?);

    // The age depends on the clock, so it goes to stderr and the stream has only the date.
    let sent = recorded.date.as_ref().and_then(|date| date.parse::<Timestamp>().ok());
    let age = sent.map(|sent| ago(Timestamp::now().duration_since(sent).as_mins()));
    let session = recorded.session.as_deref().or(recorded.path.as_deref()).unwrap_or_default();
    let when =
        [Some("sent"), age.as_deref(), Some("by"), Some(client.title), recorded.version.as_deref()];
    let when = Vec::from_iter(when.into_iter().flatten()).join(" ");
    complain(&format!("this is a request of session {session}, {when}"));
    let mut found = FoundRequest::new(client, recorded, RequestSource::Transcript);
    found.notes.extend(passed.first().map(|newest| {
        let others = match passed.len() - 1 {
            0 => String::new(),
            more => format!(" (and {more} more)"),
        };
        let path = newest.display();
        format!("a newer session was passed over, since it sent no request: {path}{others}")
    }));
    Ok(found)
}

fn ago(minutes: i64) -> String {
    match minutes {
        ..2 => "just now".to_owned(),
        2..120 => format!("{minutes} minutes ago"),
        120..2880 => format!("{} hours ago", minutes / 60),
        _ => format!("{} days ago", minutes / 1440),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_age_is_given_in_the_unit_that_suits_it() {
        let ages = [-5, 119, 180, 14_400].map(super::ago);
        assert_eq!(ages, ["just now", "119 minutes ago", "3 hours ago", "10 days ago"]);
    }
}
