//! Writes the `usage` and `need` records.

use std::io::Write;

use tare_cli::flags::Args;
use tare_setup::{Period, Setup};
use tare_stream::{Item, Need, Needed, Writer};

/// What the command line asks about use.
#[derive(Clone, Default)]
pub struct Asked {
    /// `None` if no transcript is to be read.
    pub period: Option<Period>,
    /// Whether the user did not ask for that, and so is not told if there are none.
    pub is_unasked: bool,
    keep: Vec<String>,
}

impl Asked {
    pub fn from_args(args: &Args) -> anyhow::Result<Self> {
        Ok(Self {
            period: args.has("usage").then_some(Period::from_args(args)?),
            is_unasked: false,
            keep: args.texts("keep")?,
        })
    }

    pub fn write(
        &self,
        setup: &dyn Setup,
        items: &[Item],
        out: &mut Writer<impl Write>,
    ) -> anyhow::Result<()> {
        let keep = |name: &String| Need {
            client: setup.context().client.id.to_owned(),
            of: Needed::Any,
            name: name.clone(),
            why: "it was named with --keep".to_owned(),
            by: None,
        };
        let mut needs = Vec::from_iter(self.keep.iter().map(keep));
        if let Some(period) = self.period {
            let cx = setup.context();
            cx.take_warnings().into_iter().try_for_each(|warning| out.warn(warning))?;
            let usage = setup.usage(period);
            if self.is_unasked && usage.is_empty() {
                cx.take_warnings();
            }
            usage.iter().try_for_each(|usage| out.write(usage))?;
            needs.extend(setup.needs(items, &usage, &needs));
        }
        needs.iter().try_for_each(|need| out.write(need))
    }
}
