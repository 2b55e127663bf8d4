//! Tests of the built filters. Each runs them in a scratch folder with a cleared environment.
