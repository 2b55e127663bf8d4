//! The stdio transport.

use std::io::{self, Write};

use serde_json::Value;

use crate::protocol::{Outlet, Server};
use crate::script::{Script, fill};

pub fn serve(script: &Script) -> io::Result<()> {
    io::stderr().write_all(&fill(&script.stderr, ""))?;
    let mut stdout = io::stdout().lock();
    stdout.write_all(&fill(&script.noise, ""))?;
    let mut outlet = Outlet { script, out: &mut stdout, frame: ("", "\n"), request: "" };
    let mut server = Server::new(script);
    let mut messages = io::stdin().lines().map(|line| {
        let message: Value = serde_json::from_str(&line?)?;
        script.log(&message);
        io::Result::Ok(message)
    });
    while let Some(message) = messages.next() {
        let Some(answer) = server.take(&message?) else { continue };
        for interjection in &answer.before {
            outlet.send(&interjection.to_string())?;
            if interjection.get("id").is_some() {
                messages.next().transpose()?;
            }
        }
        if !outlet.deliver(&answer)? {
            std::process::exit(3);
        }
    }
    Ok(())
}
