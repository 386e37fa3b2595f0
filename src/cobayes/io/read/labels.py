from cobayes.io.read.cells.spelling import label_key as label_key
