(acquire (desc 100.0) (sims
purchase	0.248
order	0.24
buy	0.192
rent	0.176
))
(announce (desc 100.0) (sims
mention	0.24
whisper	0.232
tell	0.184
say	0.128
))
(auction (desc 100.0) (sims
sell	0.256
peddle	0.248
export	0.184
rent	0.12
))
(bake (desc 100.0) (sims
roast	0.256
fry	0.192
boil	0.128
))
(boil (desc 100.0) (sims
fry	0.24
cook	0.232
roast	0.184
grill	0.168
bake	0.128
))
(buy (desc 100.0) (sims
purchase	0.256
sell	0.25
acquire	0.192
order	0.128
))
(cook (desc 100.0) (sims
boil	0.232
grill	0.224
fry	0.176
roast	0.12
))
(direct (desc 100.0) (sims
manage	0.256
run	0.248
oversee	0.184
))
(export (desc 100.0) (sims
peddle	0.24
rent	0.232
auction	0.184
sell	0.128
))
(fry (desc 100.0) (sims
roast	0.248
boil	0.24
bake	0.192
cook	0.176
grill	0.112
))
(grill (desc 100.0) (sims
cook	0.224
boil	0.168
fry	0.112
))
(hike (desc 100.0) (sims
march	0.24
wander	0.232
stroll	0.184
run	0.168
walk	0.128
))
(manage (desc 100.0) (sims
direct	0.256
run	0.192
oversee	0.128
))
(march (desc 100.0) (sims
stroll	0.248
hike	0.24
walk	0.192
wander	0.176
run	0.112
))
(mention (desc 100.0) (sims
tell	0.248
announce	0.24
say	0.192
whisper	0.176
))
(order (desc 100.0) (sims
acquire	0.24
rent	0.232
purchase	0.184
buy	0.128
))
(oversee (desc 100.0) (sims
run	0.24
direct	0.184
manage	0.128
))
(peddle (desc 100.0) (sims
auction	0.248
export	0.24
sell	0.192
rent	0.176
))
(purchase (desc 100.0) (sims
buy	0.256
acquire	0.248
order	0.184
rent	0.12
))
(rent (desc 100.0) (sims
order	0.232
export	0.232
acquire	0.176
peddle	0.176
purchase	0.12
auction	0.12
))
(roast (desc 100.0) (sims
bake	0.256
fry	0.248
boil	0.184
cook	0.12
))
(run (desc 100.0) (sims
direct	0.248
oversee	0.24
wander	0.224
manage	0.192
hike	0.168
march	0.112
))
(say (desc 100.0) (sims
tell	0.256
mention	0.192
announce	0.128
))
(sell (desc 100.0) (sims
auction	0.256
buy	0.25
peddle	0.192
export	0.128
))
(stroll (desc 100.0) (sims
walk	0.256
march	0.248
hike	0.184
wander	0.12
))
(tell (desc 100.0) (sims
say	0.256
mention	0.248
announce	0.184
whisper	0.12
))
(walk (desc 100.0) (sims
stroll	0.256
march	0.192
hike	0.128
))
(wander (desc 100.0) (sims
hike	0.232
run	0.224
march	0.176
stroll	0.12
))
(whisper (desc 100.0) (sims
announce	0.232
mention	0.176
tell	0.12
))
