from cobayes.inputs import TIME as TIME
