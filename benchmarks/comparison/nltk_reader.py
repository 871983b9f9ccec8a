"""One pass of NLTK's reader over FrameNet's annotations."""

import nltk


def count_targets(directory):
    nltk.data.path.append(directory)
    reader = nltk.corpus.reader.FramenetCorpusReader(directory, ["frRelation.xml"])
    return sum("Target" in annotation for annotation in reader.annotations())
