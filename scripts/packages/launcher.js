// Starts the program that npm installed for this platform, and passes on its streams, signals and
// exit status.
const { spawn } = require("node:child_process");
const { fstatSync } = require("node:fs");
const { constants } = require("node:os");

const isWindows = process.platform === "win32";

module.exports = (name) => {
  const fail = (why) => {
    console.error(`${name}: ${why}`);
    // Not 1, which would say that a limit is exceeded.
    process.exit(2);
  };
  const holder = `context-tare-${process.platform}-${process.arch}`;
  let program;
  try {
    program = require.resolve(`${holder}/bin/context-tare${isWindows ? ".exe" : ""}`);
  } catch {
    fail(
      `the package ${holder} is missing; install again without --omit=optional, ` +
        "or build from source if this platform has no package",
    );
  }

  // Node forgets that nohup has turned SIGHUP off, but the shell says what it started.
  const isUnderNohup = /\bnohup$/.test(process.env._ ?? "");
  const args = process.argv.slice(2);
  // The handlers come first: a signal before them would end us and leave the program running.
  const signals = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];
  for (const signal of signals) {
    // On Windows, Ctrl-C reaches the program by itself, and `kill` would not let it clean up.
    const isPassedOn = !isWindows && !(isUnderNohup && signal === "SIGHUP");
    process.on(signal, () => isPassedOn && child.kill(signal));
  }
  const child = spawn(program, args, { argv0: name, stdio: streams(args), detached: isUnderNohup });
  child.on("error", (error) => fail(`cannot start ${program}: ${error.message}`));
  child.on("exit", (status, signal) => {
    process.exitCode = status ?? 128 + constants.signals[signal];
    if (signals.includes(signal)) {
      process.removeAllListeners(signal);
      process.kill(process.pid, signal);
    }
  });
};

// The three usual streams, and any that an argument names, as in `--from <(command)`.
function streams(args) {
  const all = [0, 1, 2];
  for (const [, number] of args.join(" ").matchAll(/\/(?:dev|proc\/self)\/fd\/(\d+)/g)) {
    try {
      fstatSync(Number(number));
      all[number] = Number(number);
    } catch {
      // The program will say that it cannot read it.
    }
  }
  return Array.from(all, (stream) => stream ?? "ignore");
}
