//! `--last`: the request of the project's newest session.

use anyhow::Context;
use jiff::Timestamp;
use tare_cli::exit::complain;
use tare_clients::Options;
use tare_setup::request::transcripts;
use tare_stream::RequestSource;

use crate::RealRequest;
use crate::prediction::PredictedStream;

pub fn find(options: &Options, prediction: &PredictedStream) -> anyhow::Result<RealRequest> {
    let client = options
        .client
        .or(tare_clients::CLIENTS.iter().copied().find(|it| transcripts::are_read(it)));
    let client = client.context("no client's transcripts can be read")?;
    let recorded = transcripts::newest(&*prediction.open(options, client)?)?;

    // The age depends on the clock, so it goes to stderr and the stream has only the date.
    let sent = recorded.date.as_ref().and_then(|date| date.parse::<Timestamp>().ok());
    let age =
        sent.map(|sent| format!(", sent {}", ago(Timestamp::now().duration_since(sent).as_mins())));
    let session = recorded.session.as_ref().or(recorded.path.as_ref());
    let release = recorded.version.as_ref().map(|version| format!(" {version}"));
    let message = format!(
        "this is a request of session {}{} by {}{}",
        session.map_or("", String::as_str),
        age.unwrap_or_else(|| ", sent".to_owned()),
        client.title(),
        release.unwrap_or_default(),
    );
    complain(&message);
    Ok(RealRequest::new(client, recorded, RequestSource::Transcript))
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
