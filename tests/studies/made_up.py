"""Studies whose times follow exact laws."""

from viz.analysis.scaling.study import Design, Measurement, Result, Study, Subject


def study_by(steps, ranks=(1, 2, 4, 8, 16, 32), cores=1024, noise=(1,), **design):
    """`steps` gives the time of each step for a number of ranks. Repeat i is `noise[i]` times as slow."""
    subject = Subject(kind="drawing", paths=["program/drawing.loom.yaml"])
    design = Design(name="made up", subject=subject, ranks=list(ranks), repeats=len(noise), **design)
    results = []
    for point in design.points():
        times = {name: time * noise[point.repeat] for name, time in steps(point.ranks).items()}
        factors = {"parallel": 0.5, "load_balance": 0.625, "communication": 0.8}
        run = Measurement(time=sum(times.values()), steps=times, oversubscribed=point.ranks > cores, efficiency=factors)
        results.append(Result(point=point, measured=run))
    return Study(design=design, results=results)
