//! Tests of the built filters. Each runs them in a scratch folder with a cleared environment.

mod action;
mod action_install;
mod billed;
mod capture;
mod claude_code;
mod clients;
mod corpus;
mod counting;
mod front;
mod learned;
mod makefile;
mod manual;
mod pipeline;
mod plain_counting;
mod released;
mod request;
mod sessions;
mod usage;
mod verdict;
mod vocabulary;
