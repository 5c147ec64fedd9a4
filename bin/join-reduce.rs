use mrjoin::base::memory;

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

fn main() -> std::process::ExitCode {
    memory::guard("join-reduce", String::new());
    mrjoin::cli::join_reduce::main()
}
