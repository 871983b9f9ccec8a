import numpy as np

from lexprop.expansion.features import build_label_features


def test_label_features_overlap_only_for_labels_with_common_components():
    features = build_label_features(["Ncms", "Ncfs", "Vb", "NOUN|Case=Acc", "ADJ|Case=Acc", ""])
    overlaps = np.triu((features @ features.T).toarray(), 1)
    assert np.argwhere(overlaps).tolist() == [[0, 1], [3, 4]]
