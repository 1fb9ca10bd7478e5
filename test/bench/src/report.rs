use std::process::ExitCode;

/// A Markdown table on standard output, a row at a time.
pub struct Report {
    misses: usize,
}

impl Report {
    pub fn start() -> Self {
        println!("| Measure | Result | Target | |\n|---|---|---|---|");
        Self { misses: 0 }
    }

    pub fn row(&mut self, measure: &str, result: &str, target: &str, met: bool) {
        self.misses += usize::from(!met);
        println!(
            "| {measure} | {result} | {target} | {} |",
            if met { "met" } else { "**missed**" }
        );
    }

    pub fn finish(self) -> ExitCode {
        if self.misses == 0 {
            return ExitCode::SUCCESS;
        }
        eprintln!("Targets missed: {}", self.misses);
        ExitCode::FAILURE
    }
}
