use mrjoin::base::memory;

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

fn main() -> std::process::ExitCode {
    memory::guard("stream-run", String::new());
    mrjoin::cli::stream_run::main()
}
