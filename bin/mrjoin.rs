use mrjoin::base::memory;

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

fn main() -> std::process::ExitCode {
    memory::guard("mrjoin", String::new());
    mrjoin::cli::mrjoin::main()
}
