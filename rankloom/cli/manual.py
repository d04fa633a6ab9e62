"""What --help says beyond each command's own words. Tests hold it to the commands and the views."""

GROUPS = {
    "Draw": {
        "open": "Open the window.",
        "examples": "List the examples.",
        "new": "Start from an example.",
        "check": "Look for deadlock and other faults, without running.",
        "picture": "Write a drawing as a picture.",
        "generate": "Write a drawing's sources and a Makefile.",
    },
    "Run": {
        "run": "Build a drawing or your own sources, run it, and trace it.",
        "trace": "Run and trace a program that is built already.",
        "simulate": "Execute a drawing in simulated time, with no MPI.",
        "scale": "Run on several numbers of ranks, and tell how it scales.",
        "api": "Write the files that mark regions in your own code.",
    },
    "Understand": {
        "summary": "Print the main figures of a run or a study.",
        "diagnose": "Say what was wrong or slow, and what to change.",
        "plot": "Write a view as a picture or a table.",
        "report": "Write a run or a study as one page, HTML or PDF.",
        "compare": "Set two runs side by side.",
        "export": "Write a trace for another tool.",
        "probe": "Time the functions of a running job.",
        "search": "Find the bottleneck of a running job.",
    },
    "Predict": {
        "calibrate": "Measure a host, and keep a model of it.",
        "predict": "Replay a run on a model of a machine.",
    },
    "Teach": {
        "lab": "Work on a lab and hand it in, or write one.",
        "grade": "Mark a folder of hand-ins.",
    },
    "Set up": {
        "hosts": "List, add and remove the machines that run jobs.",
        "jobs": "List, collect and cancel jobs that were left running.",
        "doctor": "Check that a host can run and trace programs.",
        "completion": "Let your shell complete these commands.",
    },
}

# By the words after `rankloom`: what each example does, and the line to type.
EXAMPLES: dict[str, list[tuple[str, str]]] = {
    "": [
        ("Start from an example", "rankloom new farm.loom.yaml --from farm"),
        ("Run it on 4 ranks", "rankloom run farm.loom.yaml -n 4 -o run"),
        ("See where the time went", "rankloom report run -o farm.html"),
    ],
    "open": [
        ("A drawing", "rankloom open farm.loom.yaml"),
        ("The results of a run", "rankloom open run"),
        ("An example", "rankloom open --example heat"),
    ],
    "examples": [("Their names, for 'rankloom new'", "rankloom examples")],
    "new": [("A copy of the example 'ring'", "rankloom new ring.loom.yaml --from ring")],
    "check": [
        ("Can it deadlock on 4 ranks?", "rankloom check ring.loom.yaml -n 4"),
        ("With another parameter, for a script", "rankloom check ring.loom.yaml -n 4 -p laps=10 --json"),
    ],
    "picture": [
        ("The drawing", "rankloom picture ring.loom.yaml -o ring.svg"),
        ("Its 8 ranks", "rankloom picture ring.loom.yaml --view ranks -n 8 -o ranks.png"),
        ("A run's figures on its drawing", "rankloom picture run -o painted.png"),
    ],
    "generate": [
        ("In the drawing's own language", "rankloom generate ring.loom.yaml -o src"),
        ("Python that needs no Rankloom", "rankloom generate ring.loom.yaml -o src --language python --plain"),
    ],
    "run": [
        ("A drawing, with a parameter", "rankloom run ring.loom.yaml -n 4 -p laps=10 -o run"),
        ("Your own sources, with an argument", "rankloom run main.c solver.c -n 4 -o run -- input.txt"),
        ("On a cluster, to be collected later", "rankloom run project/ -n 64 --on campus --set nodes=2 --detach"),
    ],
    "trace": [
        ("A program and its argument", "rankloom trace -n 4 -o run -- ./app input.txt"),
        ("Only its collectives", "rankloom trace -n 4 --record collective -- python3 app.py"),
    ],
    "simulate": [
        ("More ranks than you have cores", "rankloom simulate ring.loom.yaml -n 1024 -o big"),
        ("With the costs of a real run", "rankloom simulate ring.loom.yaml -n 256 --like run -o big"),
    ],
    "scale": [
        ("On 2, 4 and 8 ranks", "rankloom scale farm.loom.yaml -n 2,4,8 -o study"),
        ("Weak scaling: the tasks grow too", "rankloom scale farm.loom.yaml -n 2-16x2 --weak tasks -o weak"),
        ("Go on with a study that was stopped", "rankloom scale study"),
    ],
    "api": [("Into your project's headers", "rankloom api include")],
    "summary": [
        ("Of a run", "rankloom summary run"),
        ("Of another tool's trace, for a script", "rankloom summary app.prv --json"),
    ],
    "diagnose": [("In plain words", "rankloom diagnose run"), ("For a script", "rankloom diagnose run --json")],
    "plot": [
        ("A part of the timeline", "rankloom plot run --from 1ms --to 3ms -o timeline.png"),
        ("The numbers of the profile", "rankloom plot run --view profile --option by=call -o profile.csv"),
        ("A study's efficiency", "rankloom plot study --view efficiency -o efficiency.svg"),
    ],
    "report": [
        ("A page for a browser", "rankloom report run -o report.html"),
        ("A study, to be printed", "rankloom report study -o study.pdf"),
    ],
    "compare": [
        ("What did the change bring?", "rankloom compare before after"),
        ("With a picture", "rankloom compare before after -o change.png"),
    ],
    "export": [
        ("For Perfetto", "rankloom export run --to chrome -o trace.json"),
        ("For Vampir", "rankloom export run --to otf2 -o run-otf2"),
        ("Another tool's trace as tables", "rankloom export app.prv --to csv -o tables"),
    ],
    "probe": [
        ("List the functions of a job that 'rankloom jobs' shows", "rankloom probe JOB"),
        ("Time one on two ranks, for 10 seconds", "rankloom probe JOB --time solve --ranks 0,1 --for 10"),
    ],
    "search": [
        ("In a job that 'rankloom jobs' shows", "rankloom search JOB"),
        ("Run a program, search it, and stop it", "rankloom search solver.c -n 4 --stop"),
    ],
    "calibrate": [
        ("This machine", "rankloom calibrate -o here.json"),
        ("Between two nodes of a cluster", "rankloom calibrate --on campus --set nodes=2 -o campus.json"),
    ],
    "predict": [
        ("On a machine that you calibrated", "rankloom predict run --machine campus.json"),
        ("What if messages took half as long?", "rankloom predict run --machine here.json --latency 0.5 --bandwidth 2"),
    ],
    "lab": [("Begin a lab", "rankloom lab start ring"), ("See what is still wrong", "rankloom lab check ring")],
    "lab list": [("Their names, for 'rankloom lab start'", "rankloom lab list")],
    "lab start": [
        ("Into the folder ring", "rankloom lab start ring"),
        ("A folder to hand out, of your own lab", "rankloom lab start heat/ for-students"),
    ],
    "lab check": [
        ("The lab in this folder", "rankloom lab check"),
        ("On a cluster", "rankloom lab check ring --on campus"),
    ],
    "lab hand-in": [("The lab in this folder", "rankloom lab hand-in -o my-name.zip")],
    "lab new": [("From the lab on halo exchange", "rankloom lab new heat --from halo")],
    "lab verify": [("Before you hand it out", "rankloom lab verify heat/")],
    "grade": [("Every archive in a folder", "rankloom grade hand-ins --lab ring -o grades")],
    "hosts": [
        ("Add a cluster", "rankloom hosts add campus me@login.example.edu"),
        ("See them all", "rankloom hosts list"),
    ],
    "hosts list": [("As a table", "rankloom hosts list"), ("For a script", "rankloom hosts list --json")],
    "hosts add": [
        ("A cluster", "rankloom hosts add campus me@login.example.edu"),
        ("One whose MPI is a module", "rankloom hosts add campus me@login.example.edu --set modules=openmpi"),
    ],
    "hosts remove": [("Forget a host", "rankloom hosts remove campus")],
    "hosts script": [("What 64 ranks would ask for", "rankloom hosts script campus -n 64 --set time=30m")],
    "hosts share": [("For a class", "rankloom hosts share campus -o campus.toml")],
    "hosts take": [("It asks for your user name", "rankloom hosts take campus.toml")],
    "jobs": [("What is still out there?", "rankloom jobs"), ("Bring a job home", "rankloom jobs collect JOB")],
    "jobs list": [("On one host", "rankloom jobs list --on campus")],
    "jobs collect": [("One that 'rankloom jobs' shows", "rankloom jobs collect JOB")],
    "jobs cancel": [("One that 'rankloom jobs' shows", "rankloom jobs cancel JOB")],
    "jobs clean": [("What is older than a week", "rankloom jobs clean --on campus --days 7")],
    "doctor": [("This machine", "rankloom doctor"), ("A cluster", "rankloom doctor --on campus")],
    "completion": [
        ("bash: put this line into ~/.bashrc", 'eval "$(rankloom completion bash)"'),
        ("zsh: put this line into ~/.zshrc", 'eval "$(rankloom completion zsh)"'),
        ("fish: put this line into ~/.config/fish/config.fish", "rankloom completion fish | source"),
    ],
}

# The views say the same of themselves, but importing them loads numpy, which help and completion cannot wait for.
VIEWS = {
    "overview": "How did the run go, and where did the time go?",
    "findings": "What was wrong or slow, and what should change?",
    "critical-path": "Which code sets the length of the whole run?",
    "waits": "Where did ranks wait, and who kept them waiting?",
    "timeline": "What did each rank do, and when?",
    "utilisation": "How many ranks compute, communicate or wait at each moment?",
    "threads": "How busy is each thread, and how evenly do they share each loop?",
    "profile": "Which steps, calls, lines or ranks take the time?",
    "durations": "How long do the calls, or the selected step, take each time?",
    "resources": "Where does each rank run, and how much CPU and memory does it use?",
    "counters": "How do your counters, CPU use and memory change over time?",
    "kiviat": "Is the work spread evenly over the ranks?",
    "matrix": "Which ranks send how much to which?",
    "sizes": "Are there many small messages, or a few large ones?",
    "traffic": "When is data sent, and how many messages are under way?",
    "messages": "What exactly was sent, when, and from where in the program?",
    "logical": "What is the pattern of communication, and who is late in it?",
    "graph": "Who talks to whom, in what pattern, and what each rank does meanwhile.",
    "bsp": "What does each superstep cost by w + h g + l, and how long did it take?",
}
STUDY_VIEWS = {
    "speedup": "How many times as fast as on one rank is it?",
    "time": "How long does the program take on each number of ranks?",
    "efficiency": "What share of the ideal speed-up does it reach?",
    "karp-flatt": "Is it serial work or overhead that holds it back?",
    "pop": "Is the time lost to imbalance, to waiting or to the network?",
    "steps": "How does each step's time grow, and which will stop the scaling?",
    "table": "What are the numbers, and which runs failed?",
}
