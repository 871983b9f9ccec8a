(cheerful (desc 100.0) (sims
happy	0.248
merry	0.24
glad	0.192
joyful	0.176
))
(glad (desc 100.0) (sims
happy	0.256
cheerful	0.192
merry	0.128
))
(happy (desc 100.0) (sims
glad	0.256
cheerful	0.248
merry	0.184
joyful	0.12
))
(joyful (desc 100.0) (sims
merry	0.232
cheerful	0.176
happy	0.12
))
(merry (desc 100.0) (sims
cheerful	0.24
joyful	0.232
happy	0.184
glad	0.128
))
