from benchmarks.timing.harness import main

if __name__ == "__main__":
    main()
